import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { useSimulator } from './fixture.ts';
import { run, start } from './harness.ts';
import type { Seller } from './seller.ts';
import { control } from './simulator-control.ts';

const simulator = useSimulator(['--light', '--batch-ms', '0']);
const HOSTILE = '=HYPERLINK("x";"Żółć")';

let seller: Seller;
let outcomes: Record<string, unknown>[];
const cli = (...args: string[]) => run(args, seller);

beforeAll(async () => {
  seller = simulator.newSeller();
  const events = [
    seller.event(1),
    seller.event(2, { xml: seller.invoice(2, { number: HOSTILE }), client_ref: '007' }),
    seller.event(3, { xml: seller.invoice(3).replace(/(<P_15>\d+)\./, '$1,'), client_ref: 'red\x1b[31m' }),
  ];
  outcomes = (await run(['submit', '-', '--json'], { ...seller, input: events.join('') })).json();
  expect(outcomes.map(({ status }) => status)).toEqual(['accepted', 'accepted', 'invalid']);
});

test('lists invoices as a table, JSON lines and CSV whose cells stay text', async () => {
  expect((await cli('invoices', 'list', '--status', 'invalid')).stdout).toMatch(/FV\/3 +invalid +schema\n$/);
  expect((await cli('invoices', 'list', '--json', '--limit', '2')).json()).toMatchObject([outcomes[2], outcomes[1]]);
  const { stdout } = await cli('invoices', 'list', '--csv', '--client-ref', '007');
  expect(stdout).toMatch(/^\uFEFF"id";"status";.*\r\n.*\r\n$/);
  expect(stdout).toContain(`;"'=HYPERLINK(""x"";""Żółć"")";`);
  expect(stdout).toContain(';"\t007";');
});

test('shows an invoice by any number, and its batch', async () => {
  const [byNumber] = (await cli('invoices', 'show', String(outcomes[0].ksef_number), '--json')).json();
  expect(byNumber).toMatchObject({ ...outcomes[0], batch: { state: 'settled', invoice_count: 2 } });
  expect((await cli('invoices', 'show', 'order-1', '--xml')).stdout).toBe(seller.invoice(1));
  const invalid = await cli('invoices', 'show', 'FV/3');
  expect(invalid.stdout).toMatch(/error_message +Line \d+/);
  expect(invalid.stdout).not.toContain('\x1b');
  expect((await cli('invoices', 'show', 'FV/9')).status).toBe(1);

  const [batch] = (await cli('batches', 'show', String(outcomes[0].session_reference), '--json')).json();
  expect(batch).toMatchObject({ invoices: { accepted: 2 }, upo_pages: 1 });
  expect(batch.timeline.map(({ state }) => state)).toEqual(['sealed', 'opened', 'closing', 'processing', 'settled']);
  expect((await cli('batches', 'list', '--csv', '--state', 'settled')).stdout).toContain(batch.id);
});

test("exports for an auditor, with the session's UPO or with one that names no other invoice", async () => {
  const filesOf = (...path: string[]) =>
    readdirSync(join(seller.cwd, ...path)).map((name) => readFileSync(join(seller.cwd, ...path, name), 'utf8'));
  const whole = await cli('invoices', 'export', 'whole', '--client-ref', 'order-1');
  expect(whole).toMatchObject({ status: 0, stderr: expect.stringContaining('--upo invoice') });
  expect(filesOf('whole', 'xml')).toEqual([seller.invoice(1)]);
  expect(filesOf('whole', 'upo')).toEqual([expect.stringContaining(String(outcomes[1].ksef_number))]);

  const single = ['invoices', 'export', 'single', '--client-ref', 'order-1', '--upo', 'invoice', '--json'];
  expect((await cli(...single)).json()).toMatchObject([{ invoices: 1, upo_files: 1, incomplete: 0 }]);
  const [upo] = filesOf('single', 'upo');
  expect(upo).toContain(outcomes[0].ksef_number);
  expect(upo).not.toContain(outcomes[1].ksef_number);
  const { calls } = await control(simulator.url, 'GET', 'summary');
  expect((await cli(...single)).status).toBe(0);
  expect((await control(simulator.url, 'GET', 'summary')).calls).toEqual(calls);
  expect(readFileSync(join(seller.cwd, 'single', 'index.csv'), 'utf8')).toContain(
    `"upo/${outcomes[0].ksef_number}.xml"`,
  );
  expect(await cli('invoices', 'export', 'single')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('other files'),
  });
});

test('pauses, cancels, dismisses and resumes, and records who did', async () => {
  await cli('pause');
  const [held] = (await run(['submit', '-', '--json'], { ...seller, input: seller.event(4) })).json();
  expect(held).toMatchObject({ status: 'held', error: { code: 'paused' } });
  const watching = start(['status', '--watch'], seller);
  await watching.output(/Sending is paused for \d+: 1 invoice held[\s\S]*1 invoice invalid: schema/);

  expect((await cli('invoices', 'cancel', '--status', 'held', '--dry-run')).stdout).toContain(
    '1 invoice would be cancelled',
  );
  const cancel = await cli('invoices', 'cancel', String(held.id), String(outcomes[0].id), '--json');
  expect([cancel.status, ...cancel.json()]).toMatchObject([
    1,
    { done: { cancelled: 1 }, skipped: [{ reason: 'final' }] },
  ]);
  await cli('invoices', 'dismiss', '--error-code', 'schema');
  await cli('resume', `PL${seller.nip}`);
  await watching.output(/Nothing needs a person/);
  await watching.stop();
  const actions = (await cli('actions', '--json')).json();
  expect(actions.map(({ action }) => action)).toEqual(['resume', 'dismiss', 'cancel', 'pause']);
  expect(actions[0].who).toMatch(/.@./);
});

test.each([
  ['invoices list --status lost', '--status must be one of queued'],
  ['invoices list --since yesterday', '--since must be a date'],
  ['invoices cancel', 'Choose the invoices'],
  ['pause 5265877635', 'neither the settings nor the ledger'],
  ['replay --topic', 'say where to begin'],
  ['replay --archive --status accepted', 'takes only these filters'],
])('refuses `%s`', async (command, cause) => {
  expect(await cli(...command.split(' '))).toMatchObject({ status: 2, stderr: expect.stringContaining(cause) });
});
