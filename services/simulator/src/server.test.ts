import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { type RunningSimulator, startSimulator } from './server.ts';
import { START_MS, TestCaller } from './testing/test-caller.ts';
import { SELLER, testInvoices } from './testing/test-invoice.ts';

let running: RunningSimulator;

beforeEach(async () => {
  running = await startSimulator({ clock: { nowMs: () => START_MS }, batchMs: 0, rateLimits: 'off' });
});
afterEach(() => running.close());

async function control(method: string, path: string, body?: unknown) {
  const response = await fetch(`${running.controlUrl}/${path}`, { method, body: JSON.stringify(body) });
  return response.status === 200 ? response.json() : response.status;
}

async function overHttp({ method, url, headers, body }) {
  const response = await fetch(url.replace('http://localhost/v2', running.url), { method, headers, body });
  const replyHeaders = Object.fromEntries(response.headers);
  return { status: response.status, headers: replyHeaders, body: Buffer.from(await response.arrayBuffer()) };
}

test('a batch of many slices is processed in the background, and the record is served', async () => {
  const caller = new TestCaller(overHttp);
  await caller.logIn();
  const session = await caller.sendBatch(testInvoices(1000));
  await vi.waitFor(async () => expect((await caller.session(session)).status.code).toBe(200), { timeout: 60_000 });
  const last = {
    context: SELLER,
    invoice_number: 'FV/1000',
    ksef_number: running.simulator.accepted()[999].ksefNumber,
  };
  expect(await control('GET', 'invoices?offset=999')).toMatchObject([last]);
  expect(await control('GET', 'summary')).toMatchObject({ accepted: 1000, cpu_ms: expect.any(Number) });
});

test('faults are set and cleared over HTTP, and a lost reply breaks the connection', async () => {
  const challenge = () => fetch(`${running.url}/auth/challenge`, { method: 'POST' });
  expect(await control('PUT', 'faults/outage', { duration: 1 })).toBe(400);
  expect(await control('PUT', 'faults/outage', { mode: 'reset', duration_ms: 1 })).toBe(204);
  await expect(challenge()).rejects.toThrow('fetch failed');
  await control('DELETE', 'faults');
  expect((await challenge()).status).toBe(200);
  expect((await control('GET', 'summary')).faults_fired).toEqual({ outage: 1 });
});

test('invoices are planted, altered and dropped over HTTP', async () => {
  const invoices = testInvoices(2);
  const [first, second] = await control('POST', 'invoices', { invoices, at: '2026-10-01T00:00:00Z' });
  expect(await control('POST', 'invoices', { invoices })).toBe(409);
  const { hash } = await control('PUT', `invoices/${first.ksef_number}`);
  await control('DELETE', `invoices/${second.ksef_number}`);
  expect(await control('GET', 'invoices')).toEqual([{ ...first, hash }]);
  expect(hash).not.toBe(first.hash);
});

test('Latarnia tells what was announced, unless it is down or wrong', async () => {
  const read = (path: string) => fetch(`${running.latarniaUrl}/${path}`);
  await control('PUT', 'announcements', [
    { category: 'FAILURE', start: '2026-10-01T08:00:00Z', end: '2026-10-01T09:00:00Z' },
    { category: 'MAINTENANCE', start: '2026-10-05T09:00:00Z', end: '2026-10-05T11:00:00Z' },
  ]);
  const types = (await (await read('messages')).json()).map(({ type }) => type);
  expect(types).toEqual(['FAILURE_START', 'FAILURE_END', 'MAINTENANCE_ANNOUNCEMENT']);
  expect(await (await read('status')).json()).toMatchObject({ status: 'MAINTENANCE', messages: [{ eventId: 2 }] });
  await control('PUT', 'faults/latarnia_wrong');
  expect(await (await read('status')).json()).toEqual({ status: 'AVAILABLE' });
  await control('PUT', 'faults/latarnia_down');
  expect((await read('status')).status).toBe(503);
});
