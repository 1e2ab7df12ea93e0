import { expect, test } from 'vitest';
import { sha256 } from '../cryptography.ts';
import { loggedIn } from '../testing/test-caller.ts';
import { testInvoice } from '../testing/test-invoice.ts';

test('an invoice gets its number after its time, and the session its UPO after the close', async () => {
  const { caller, clock, simulator } = await loggedIn({ onlineMs: 100 });
  const session = await caller.openOnline();
  const path = `GET /sessions/${session}/invoices/${(await caller.send(session, testInvoice('1'))).json.referenceNumber}`;
  expect((await caller.call(path)).json.status.code).toBe(150);
  expect((await caller.call(`${path}/upo`)).code).toBe(21178);
  await caller.call(`POST /sessions/online/${session}/close`);
  expect((await caller.session(session)).status.code).toBe(170);
  expect((await caller.send(session, testInvoice('2'))).code).toBe(21180);
  clock.atMs += 100;
  const [{ ksefNumber }] = simulator.accepted();
  expect((await caller.call(path)).json).toMatchObject({ ksefNumber, status: { code: 200 } });
  expect((await caller.call(`${path}/upo`)).body.toString()).toContain(ksefNumber);
  expect((await caller.session(session)).upo.pages).toHaveLength(1);
});

test('expiry closes a session, and cancels an empty one', async () => {
  const { caller, clock, simulator } = await loggedIn();
  await caller.send(await caller.openOnline(), testInvoice('1'));
  await caller.openOnline();
  clock.atMs += 12 * 3_600_000 - 1;
  expect(simulator.sessions().map(({ code }) => code)).toEqual([100, 100]);
  clock.atMs += 1;
  expect(simulator.sessions().map(({ code }) => code)).toEqual([200, 440]);
});

test('a send must match what it declares', async () => {
  const { caller } = await loggedIn({ sessionInvoicesMax: 2 });
  const session = await caller.openOnline();
  const xml = testInvoice('1');
  expect((await caller.send(session, xml, { encryptedInvoiceSize: 16 })).code).toBe(21402);
  expect((await caller.send(session, xml, { encryptedInvoiceHash: sha256('') })).code).toBe(21403);
  expect((await caller.send(session, xml, { invoiceHash: 'short' })).code).toBe(21405);
  await caller.send(session, xml, { invoiceHash: sha256('') });
  await caller.send(session, testInvoice('2', { attachment: true }));
  expect((await caller.list(session)).map(({ status }) => status.code)).toEqual([430, 415]);
  expect((await caller.send(session, xml)).code).toBe(21155);
});

test('a technical correction is taken once, and only for an offline invoice that was rejected', async () => {
  const { caller, simulator } = await loggedIn();
  const [good, brokenOnline, brokenOffline] = [testInvoice('1'), '<online/>', '<offline/>'];
  await caller.sendBatch([brokenOnline]);
  await caller.sendBatch([good, brokenOffline], { request: { offlineMode: true } });
  const session = await caller.openOnline();
  const correct = (original: string, offlineMode = true) =>
    caller.send(session, testInvoice('2', { attachment: true }), {
      offlineMode,
      hashOfCorrectedInvoice: sha256(original),
    });
  expect((await correct(good)).code).toBe(21167);
  expect((await correct(brokenOnline)).code).toBe(21166);
  expect((await correct(brokenOffline, false)).code).toBe(21405);
  expect((await correct(brokenOffline)).status).toBe(202);
  expect(simulator.accepted()[1]).toMatchObject({ invoiceNumber: '2', lane: 'online', mode: 'offline' });
  expect((await correct(brokenOffline)).code).toBe(21166);
});
