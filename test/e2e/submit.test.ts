import { createHash } from 'node:crypto';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { useSimulator } from './fixture.ts';
import { run, start, startServe, startSimulatorProcess } from './harness.ts';
import { control } from './simulator-control.ts';

const simulator = useSimulator(['--batch-ms', '0', '--online-ms', '0']);

const statuses = (ended) => ended.json().map(({ status }) => status);
const numbers = (ended) => ended.json().map(({ ksef_number }) => ksef_number);

test('each input gets one line, in order and under its own source, and a repeat sends nothing', async () => {
  const seller = simulator.newSeller();
  seller.save('may/1.xml', seller.invoice(1));
  seller.save('may/2.xml', seller.invoice(2, { issueDate: '2049-01-01' }));
  seller.save('may/copy-of-1.XML', seller.invoice(1));
  seller.save('more.ndjson', `${seller.event(3)}\n${seller.event(4, { xml: seller.invoice(3, { seed: 1 }) })}`);
  seller.save('wide.ndjson', Buffer.from(seller.event(5), 'utf16le'));
  const args = ['submit', '--json', 'may', 'more.ndjson', 'wide.ndjson'];

  const first = await run(args, seller);
  expect(first.json().map(({ source, status, client_ref }) => [source, status, client_ref])).toEqual([
    [join('may', '1.xml'), 'accepted', null],
    [join('may', '2.xml'), 'invalid', null],
    [join('may', 'copy-of-1.XML'), 'accepted', null],
    ['more.ndjson:1', 'accepted', 'order-3'],
    ['more.ndjson:3', 'conflict', 'order-4'],
    ['wide.ndjson', 'invalid', null],
  ]);
  expect(first.status).toBe(1);
  expect(new Set(first.json().map((outcome) => Object.keys(outcome).join())).size).toBe(1);
  expect(first.stdout + first.stderr).not.toContain(seller.env.KSEF_TOKEN);

  const { calls } = await control(simulator.url, 'GET', 'summary');
  expect(numbers(await run(args, seller))).toEqual(numbers(first));
  expect((await control(simulator.url, 'GET', 'summary')).calls).toEqual(calls);

  const [status] = (await run(['status', '--json'], seller)).json();
  expect(status).toMatchObject({ invoices: { accepted: 2, queued: 0 }, environment: 'simulator' });
  expect((await run(['status'], seller)).stdout).toMatch(new RegExp(`${seller.nip} +0 +0 +2 +59 of 60/h`));
});

test('events on standard input fill each batch before the next, and get the numbers that KSeF holds', async () => {
  const small = await startSimulatorProcess(['--light', '--session-invoices-max', '600']);
  const seller = simulator.newSeller();
  const input = Array.from({ length: 1800 }, (_, number) => seller.event(number)).join('');
  const env = { ...seller.env, KSEF_URL: small.url, KSEF_COMPRESSION: 'zip', KSEF_PART_SIZE: '200kB' };
  const ended = await run(['submit', '--json', '-'], { env, input });
  const invoices = await control(small.url, 'GET', 'invoices?limit=2000');
  const held = new Map(invoices.map(({ hash, ksef_number }) => [hash, ksef_number]));
  const hashOf = (number) => createHash('sha256').update(seller.invoice(number)).digest('base64');
  expect(numbers(ended)).toEqual(Array.from({ length: 1800 }, (_, number) => held.get(hashOf(number))));
  expect(new Set(ended.json().map(({ session_reference }) => session_reference)).size).toBe(3);
  expect(ended.status).toBe(0);
  await small.stop();
});

test('--urgent takes the online lane, and --offline is sent as offline', async () => {
  const seller = simulator.newSeller();
  const urgent = await run(['submit', '--json', '--urgent', seller.save('1.xml', seller.invoice(1))], seller);
  expect(urgent.json()).toMatchObject([{ status: 'accepted', lane: 'online', invoicing_mode: 'online' }]);
  const offline = await run(['submit', '--json', '--offline', seller.save('2.xml', seller.invoice(2))], seller);
  expect(offline.json()).toMatchObject([{ status: 'accepted', lane: 'batch', invoicing_mode: 'offline' }]);
});

test('--dry-run records nothing, and names a seller without credentials', async () => {
  const [seller, stranger] = [simulator.newSeller(), simulator.newSeller()];
  const ended = await run(['submit', '--dry-run', '-'], { ...seller, input: seller.event(1) + stranger.event(1) });
  expect(ended.stdout).toContain(`2 valid\nNo credentials are set for ${stranger.nip}.`);
  expect(existsSync(seller.env.KSEF_DATA_DIR)).toBe(false);
});

test('wrong credentials are exit 2 with the remedy, and the right ones then send what was held', async () => {
  const seller = simulator.newSeller();
  const strict = await startSimulatorProcess(['--light', '--token', 'right']);
  const submit = (KSEF_TOKEN) =>
    run(['submit', '--json', '-'], {
      env: { ...seller.env, KSEF_URL: strict.url, KSEF_TOKEN },
      input: seller.event(1),
    });
  expect(await submit('')).toMatchObject({ status: 2, stderr: expect.stringMatching(/no seller has credentials/) });
  const wrong = await submit('wrong');
  expect(wrong.json()).toMatchObject([{ status: 'held', error: { code: 'credentials' } }]);
  expect(wrong).toMatchObject({ status: 2, stderr: expect.stringMatching(/^error: .*token/m) });
  expect(statuses(await submit('right'))).toEqual(['accepted']);
  await strict.stop();
});

test("a file lists many sellers, and an unknown one's invoice is held until it is added", async () => {
  const [first, second, late] = [simulator.newSeller(), simulator.newSeller(), simulator.newSeller()];
  first.save('token', `${second.env.KSEF_TOKEN}\n`);
  const yaml = `ksef:\n  url: ${simulator.url}\nprocess:\n  data_dir: ledger\nsellers:
  - nip: ${first.nip}\n    token: 12345\n  - nip: PL${second.nip}\n    token_file: token\n`;
  const submit = (text) =>
    run(['submit', '--json', '--config', join(first.cwd, first.save('ksef.yaml', text)), '-'], {
      input: first.event(1) + second.event(1) + late.event(1),
    });
  const ended = await submit(yaml);
  expect(statuses(ended)).toEqual(['accepted', 'accepted', 'held']);
  expect(ended.json()[2].error.code).toBe('unknown_seller');
  expect(ended.status).toBe(1);
  expect(statuses(await submit(`${yaml}  - nip: ${late.nip}\n    token: x\n`))).toEqual(Array(3).fill('accepted'));
  expect(readdirSync(first.cwd)).toContain('ledger');
});

test('a ledger refuses another environment before any call', async () => {
  const seller = simulator.newSeller();
  await run(['status'], seller);
  const ended = await run(['status'], { env: { KSEF_ENV: 'test', KSEF_DATA_DIR: seller.env.KSEF_DATA_DIR } });
  expect(ended).toMatchObject({ status: 2, stderr: expect.stringMatching(/^error: .*simulator.*test/) });
});

test('--timeout and Ctrl-C report what is known so far, and the next run finishes the job', async () => {
  const seller = simulator.newSeller();
  const own = await startSimulatorProcess(['--light', '--fault', 'outage']);
  const env = { ...seller.env, KSEF_URL: own.url };
  const args = ['submit', '--json', join(seller.cwd, seller.save('1.xml', seller.invoice(1)))];

  const late = await run([...args, '--timeout', '200ms'], { env });
  expect(late).toMatchObject({ status: 1, stderr: expect.stringMatching(/Timed out/) });
  expect(statuses(late)).toEqual([expect.stringMatching(/queued|sending/)]);

  if (process.platform !== 'win32') {
    const waiting = start([...args.slice(0, 2), '-'], { env });
    waiting.child.stdin.write(`not an event\n`);
    await waiting.output(/bad_event/);
    expect(await waiting.stop('SIGINT')).toMatchObject({ status: 1, stderr: expect.stringMatching(/Interrupted/) });
  }

  await control(own.url, 'DELETE', 'faults/outage');
  expect(statuses(await run(args, { env }))).toEqual(['accepted']);
  await own.stop();
});

test('beside `serve`, submit needs no credentials and skips the window; SIGTERM then ends it cleanly', async () => {
  const seller = simulator.newSeller();
  const serve = await startServe({ env: { ...seller.env, KSEF_BATCH_WINDOW: '1h' } });
  const both = await Promise.all([
    run(['submit', '--json', '-'], { env: { ...seller.env, KSEF_TOKEN: '' }, input: seller.event(1) }),
    run(['submit', '--json', '-'], { env: seller.env, input: seller.event(1) + seller.event(2) }),
  ]);
  expect(both.map(statuses)).toEqual([['accepted'], ['accepted', 'accepted']]);
  expect(numbers(both[0])[0]).toBe(numbers(both[1])[0]);
  expect((await control(simulator.url, 'GET', 'summary')).duplicates_received).toEqual({ batch: 0, online: 0 });

  const { status, stderr } = await serve.stop();
  const logs = stderr
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(logs[0]).toMatchObject({ level: 'info', ledger: join(seller.env.KSEF_DATA_DIR, 'ledger.sqlite') });
  expect(stderr).not.toContain(seller.env.KSEF_TOKEN);
  // Windows has no SIGTERM to catch.
  if (process.platform !== 'win32') expect([status, logs.at(-1).msg]).toEqual([0, 'stopped']);
});
