import {
  appendFileSync,
  closeSync,
  existsSync,
  ftruncateSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
  symlinkSync,
  writeSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { useSimulator } from './fixture.ts';
import { run, startServe } from './harness.ts';

const simulator = useSimulator(['--batch-ms', '0', '--no-rate-limits']);
const until = (isSo: () => unknown) => vi.waitUntil(isSo, { timeout: 100_000, interval: 5 });

function dropFolder() {
  const seller = simulator.newSeller();
  const dir = join(seller.cwd, 'drop');
  mkdirSync(dir);
  const env = {
    ...seller.env,
    KSEF_BATCH_WINDOW: '100ms',
    KSEF_WATCH_QUIET_TIME: '50ms',
    KSEF_WATCH_UNFINISHED_TIME: '1h',
  };
  const read = (...path: string[]) => readFileSync(join(dir, ...path), 'utf8');
  return {
    ...seller,
    dir,
    read,
    serve: (more = {}) => startServe({ env: { ...env, ...more }, args: ['--watch', dir] }),
    drop: (name: string, content: string) => seller.save(join('drop', name), content),
    list: (name: string) => readdirSync(join(dir, name)).sort(),
    filed: (path: string) => until(() => existsSync(join(dir, path))).then(() => JSON.parse(read(`${path}.json`))),
  };
}

test('a file is taken once complete, and filed with its outcome under a name of its own', async () => {
  const { dir, drop, filed, invoice, list, read, serve } = dropFolder();
  const service = await serve();
  drop('a-slow.xml', invoice(1).slice(0, 900));
  drop('draft.xml.tmp', invoice(2));
  drop('faktura żółta.XML', invoice(3));
  drop('event.json', JSON.stringify({ xml: invoice(4), client_ref: 'order-4' }));
  drop('bad.xml', invoice(5).replace('<P_1>', '<P_0/><P_1>'));
  if (process.platform !== 'win32') symlinkSync(join(dir, 'draft.xml.tmp'), join(dir, 'link.xml'));
  expect(await filed('accepted/faktura żółta.XML')).toMatchObject({ status: 'accepted', source: 'faktura żółta.XML' });
  expect(await filed('accepted/event.json')).toMatchObject({ client_ref: 'order-4' });
  expect(await filed('failed/bad.xml')).toMatchObject({ error: { code: 'schema' } });

  appendFileSync(join(dir, 'a-slow.xml'), invoice(1).slice(900));
  expect(await filed('accepted/a-slow.xml')).toMatchObject({ invoice_number: 'FV/1' });
  drop('a-slow.xml', invoice(6));
  await until(() => list('accepted').length === 8);
  const second = list('accepted').find((name) => /^a-slow\.\d+\.xml$/.test(name));
  expect([read('accepted', 'a-slow.xml'), read('accepted', second)]).toEqual([invoice(1), invoice(6)]);
  expect((await service.stop()).status).toBe(0);
  expect(list('.').filter((name) => name !== 'link.xml')).toEqual([
    'accepted',
    'draft.xml.tmp',
    'failed',
    'processing',
  ]);
  expect(list('processing')).toEqual(['.id']);
});

test('through kills, each file ends in one place with its own outcome', async () => {
  const { dir, drop, filed, invoice, list, read, serve } = dropFolder();
  const names = Array.from({ length: 300 }, (_, number) => `${number}.xml`);
  for (const [number, name] of names.entries()) drop(name, invoice(number));
  drop('cut.xml', invoice(300).slice(0, 900));
  const moments = [
    () => list('.').length < 300,
    () => list('accepted').length > 0,
    () => list('accepted').length > 250,
  ];
  for (const isNow of moments) {
    const service = await serve();
    await until(isNow);
    await service.stop('SIGKILL');
  }
  // As a kill between its two renames leaves a file: the outcome is in place, and the file is not.
  const stranded = list('accepted').find((name) => name.endsWith('.xml'));
  mkdirSync(join(dir, 'processing', 'tray'));
  renameSync(join(dir, 'accepted', stranded), join(dir, 'processing', 'tray', stranded));

  const service = await serve({ KSEF_WATCH_UNFINISHED_TIME: '50ms' });
  expect(await filed('failed/cut.xml')).toMatchObject({ error: { code: 'not_xml' } });
  await until(() => list('processing').length === 1);
  await service.stop();
  expect(list('accepted')).toEqual(names.flatMap((name) => [name, `${name}.json`]).sort());
  for (const [number, name] of names.entries()) {
    expect(read('accepted', name)).toBe(invoice(number));
    expect(JSON.parse(read('accepted', `${name}.json`)).invoice_number).toBe(`FV/${number}`);
  }
});

test('a file that changes after intake is recorded again, and what KSeF took of it first is kept too', async () => {
  const { dir, drop, env, filed, invoice, list, read, serve } = dropFolder();
  await run(['pause'], { env });
  const service = await serve();
  drop('out.xml', invoice(1));
  // A writer that has kept the file open goes on writing to it, wherever it has been moved.
  const writer = openSync(join(dir, 'out.xml'), 'r+');
  await until(async () => (await run(['status', '--json'], { env })).json()[0].invoices.held === 1);
  ftruncateSync(writer);
  writeSync(writer, invoice(2), 0);
  closeSync(writer);
  await run(['resume'], { env });
  expect(await filed('accepted/out.xml')).toMatchObject({ status: 'accepted', invoice_number: 'FV/2' });
  expect([read('accepted', 'out.xml'), list('failed')]).toEqual([invoice(2), []]);

  drop('again.xml', invoice(1));
  expect(await filed('accepted/again.xml')).toMatchObject({ invoice_number: 'FV/1', source: 'again.xml' });
  expect((await run(['status', '--json'], { env })).json()[0].invoices.accepted).toBe(2);
  expect((await service.stop()).stderr).toMatch(/"file":"out.xml".*"status":"accepted".*changed after it was recorded/);
});

test('a folder that is not there stops the start', async () => {
  const { env, dir } = dropFolder();
  const ended = await run(['serve', '--watch', join(dir, 'typo')], { env: { ...env, KSEF_HTTP_PORT: '0' } });
  expect(ended).toMatchObject({ status: 2, stderr: expect.stringContaining('cannot watch') });
});
