import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parseFaultFlag } from '../control/flags.ts';
import { sha256 } from '../cryptography.ts';
import { loggedIn } from '../testing/test-caller.ts';
import { BUYER, testInvoice, testInvoices } from '../testing/test-invoice.ts';
import { FAULTS } from './catalogue.ts';

async function withFault(name, settings = { count: 1 }, options = {}) {
  const setup = await loggedIn({ accessTokenMs: 86_400_000, ...options });
  setup.simulator.setFault(name, settings);
  return setup;
}

const onClose = { operation: 'batch_close' };

test.each([
  ['close_reply_lost', {}, { lost: 'reset' }, 200],
  ['close_reply_lost', { mode: 'timeout' }, { lost: 'timeout' }, 200],
  ['close_500_processed', {}, { status: 500 }, 200],
  ['close_502_ignored', {}, { status: 502 }, 100],
  ['close_session_unknown', {}, { code: 21173 }, 100],
  ['part_lost', {}, { code: 21205 }, 100],
  ['closed_session_cancelled', {}, { status: 204 }, 440],
  ['session_stuck', {}, { status: 204 }, 150],
  ['session_failed', { code: 435 }, { status: 204 }, 435],
  ['invoice_status', { code: 999 }, { status: 204 }, 445],
  ['fail_before', { ...onClose, mode: 'error' }, { status: 500 }, 100],
  ['fail_after', { ...onClose, mode: 'gateway', code: 503 }, { status: 503, json: undefined }, 200],
  ['empty_403', onClose, { status: 403, body: Buffer.alloc(0) }, 100],
  ['redirect_loop', onClose, { status: 307, headers: { location: expect.stringMatching(/close$/) } }, 100],
  ['outage', onClose, { status: 503 }, 100],
  ['foreign_429', onClose, { status: 429, headers: { 'retry-after': '30' } }, 100],
  ['access_token_expired', onClose, { status: 401 }, 100],
])('%s %j at a close', async (name, settings, reply, code) => {
  const { caller, simulator } = await withFault(name, { count: 1, ...settings });
  const batch = await caller.openBatch(testInvoices(1));
  await batch.upload();
  expect(await batch.close()).toMatchObject(reply);
  expect(simulator.sessions()).toMatchObject([{ code }]);
  expect(simulator.accepted()).toHaveLength(code === 200 ? 1 : 0);
  expect(simulator.faultsFired(name)).toBe(1);
});

test('a gateway page may or may not hide an effect', async () => {
  const { caller, simulator } = await withFault('gateway_html', { operation: 'batch_open' });
  for (let call = 0; call < 20; call++) expect([502, 503]).toContain((await caller.openBatch(['x'])).opened.status);
  expect(simulator.sessions().length).toBeGreaterThan(0);
  expect(simulator.sessions().length).toBeLessThan(20);
});

test('a probability follows the seed, and a fault keeps to its context', async () => {
  const statuses = async (seed: number, context?: string) => {
    const { caller } = await withFault('fail_before', { probability: 0.25, context }, { seed });
    const seen = [];
    for (let call = 0; call < 400; call++) seen.push((await caller.call('GET /rate-limits')).status);
    return seen;
  };
  const first = await statuses(1);
  expect(first.filter((status) => status === 200).length / 400).toBeCloseTo(0.75, 1);
  expect(new Set(first)).toEqual(new Set([0, 200, 500, 502, 503]));
  expect(await statuses(1)).toEqual(first);
  expect(await statuses(2)).not.toEqual(first);
  expect(new Set(await statuses(1, BUYER))).toEqual(new Set([200]));
});

test('an outage ends by itself, and a foreign block is counted apart from our own', async () => {
  const { caller, clock, simulator } = await withFault('outage', { durationMs: 1000 });
  const statusAfter = async (waitMs: number) => {
    clock.atMs += waitMs;
    return (await caller.call('GET /rate-limits')).status;
  };
  expect([await statusAfter(999), await statusAfter(1)]).toEqual([503, 200]);
  simulator.setFault('foreign_429', { count: 1 });
  expect([await statusAfter(0), await statusAfter(5000), await statusAfter(26_000)]).toEqual([429, 429, 200]);
  expect(simulator.summary().throttled).toEqual({ own: 0, injected: 1, early: 1 });
});

test('rejection and poison follow the hash', async () => {
  const { caller, simulator } = await withFault('invoice_rejected', { probability: 0.2 });
  const invoices = testInvoices(50);
  const rejectedIn = async (session: string) =>
    (await caller.list(session)).filter(({ status }) => status.code === 450).map(({ invoiceHash }) => invoiceHash);
  const first = await rejectedIn(await caller.sendBatch(invoices));
  expect(first.length).toBeGreaterThan(3);
  expect(await rejectedIn(await caller.sendBatch(invoices))).toEqual(first);
  simulator.clearFaults();
  const [poison, sound] = testInvoices(2, 'P');
  simulator.setFault('poison_invoice', { hashes: [sha256(poison)] });
  for (const batch of [[sound, poison], [poison], [sound]]) await caller.sendBatch(batch);
  expect(simulator.sessions().map(({ code }) => code)).toEqual([200, 445, 500, 500, 200]);
});

test('the faults of duplicates', async () => {
  const { caller, simulator } = await withFault('duplicate_other_invoice');
  simulator.setFault('duplicate_wrong_session');
  const [{ status, invoiceHash }] = await caller.list(await caller.sendBatch(testInvoices(1)), '/failed');
  const [rival] = simulator.accepted();
  expect(status).toMatchObject({ code: 440, extensions: { originalKsefNumber: rival.ksefNumber } });
  expect(status.extensions.originalSessionReferenceNumber).not.toBe(rival.session);
  expect(rival.hash).not.toBe(invoiceHash);
  expect(simulator.duplicatesReceived).toBe(0);
});

test('the faults of lists', async () => {
  const { caller, clock, simulator } = await withFault('list_lag');
  simulator.setFault('invoice_rejected');
  const session = await caller.sendBatch(testInvoices(4));
  expect([(await caller.session(session)).failedInvoiceCount, await caller.list(session, '/failed')]).toEqual([4, []]);
  clock.atMs += 30_000;
  simulator.setFault('failed_list_short', { count: 1 });
  simulator.setFault('failed_without_number', { count: 1 });
  const numbers = async () => (await caller.list(session, '/failed')).map(({ invoiceNumber }) => invoiceNumber);
  expect(await numbers()).toEqual([undefined, undefined]);
  expect(await numbers()).toEqual(['FV/1', 'FV/2', 'FV/3', 'FV/4']);
});

test('the faults of UPOs', async () => {
  const { caller, clock, simulator } = await withFault('upo_late');
  const session = await caller.sendBatch(testInvoices(1));
  expect(await caller.session(session)).not.toHaveProperty('upo');
  clock.atMs += 60_000;
  simulator.setFault('upo_link_html');
  const [page] = (await caller.session(session)).upo.pages;
  expect(await caller.call(`GET ${page.downloadUrl}`)).toMatchObject({
    status: 200,
    headers: { 'content-type': 'text/html' },
  });
  expect((await caller.call(`GET /sessions/${session}/upo/${page.referenceNumber}`)).body.includes('FV/1')).toBe(true);
});

test('the faults of online sends', async () => {
  const { caller, simulator } = await withFault('online_maintenance');
  const first = await caller.openOnline();
  for (const number of ['1', '2']) expect((await caller.send(first, testInvoice(number))).code).toBe(21184);
  simulator.setFault('send_reply_lost');
  expect(await caller.send(await caller.openOnline(), testInvoice('3'))).toMatchObject({ lost: 'reset' });
  expect(simulator.accepted()).toMatchObject([{ invoiceNumber: '3' }]);
});

test('the faults of login and keys', async () => {
  const { caller, simulator } = await withFault('refresh_token_revoked');
  expect([(await caller.refresh()).code, (await caller.refresh()).code]).toEqual([21301, 21301]);
  simulator.setFault('login_failed', { skip: 1, count: 1, code: 480 });
  expect([await caller.logIn(), await caller.logIn(), await caller.logIn()]).toEqual([200, 480, 200]);
  simulator.setFault('key_rotated', { count: 1 });
  expect((await caller.openBatch(['x'])).opened.code).toBe(21470);
});

test('slow uploads and unknown fields', async () => {
  const { caller, simulator } = await withFault('upload_slow', { bytesPerSecond: 100 });
  simulator.setFault('unknown_fields');
  const batch = await caller.openBatch(['x']);
  expect(batch.opened.json).toHaveProperty('addedWithoutNotice');
  expect(batch.opened.headers).toHaveProperty('x-system-warning');
  expect((await batch.uploadPart(0, {}, Buffer.alloc(50))).delayMs).toBe(500);
});

test('the manual describes every fault in the words of the catalogue', () => {
  const manual = readFileSync(new URL('../../../../docs/simulator.md', import.meta.url), 'utf8');
  for (const [name, effect] of Object.entries(FAULTS))
    expect(manual.replace(/ +/g, ' ')).toContain(`| \`${name}\` | ${effect} |`);
});

test('a flag gives the same settings as an option, and a mistake in it is refused', () => {
  const hash = sha256('');
  expect(parseFaultFlag('outage')).toEqual(['outage', {}]);
  expect(parseFaultFlag(`poison_invoice:duration_ms=5,hashes=${hash}`)[1]).toEqual({ durationMs: 5, hashes: [hash] });
  for (const flag of ['outrage', 'outage:count', 'outage:cuont=1', 'outage:probability=2']) {
    expect(() => parseFaultFlag(flag)).toThrow();
  }
});
