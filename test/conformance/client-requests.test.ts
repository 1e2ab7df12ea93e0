import { hash } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { compress } from '@ksef-pipeline/engine/batch/compress';
import { createKsef } from '@ksef-pipeline/ksef/client';
import { readAnnouncements } from '@ksef-pipeline/ksef/latarnia';
import { buildPackage } from '@ksef-pipeline/ksef/package';
import { createPublicKeys } from '@ksef-pipeline/ksef/public-keys';
import { systemClock } from '@ksef-pipeline/ksef/system-clock';
import { createTransport } from '@ksef-pipeline/ksef/transport';
import { readUpo } from '@ksef-pipeline/ksef/upo';
import { type RunningSimulator, startSimulator } from '@ksef-pipeline/simulator/server';
import { SELLER, testInvoice, testInvoices } from '@ksef-pipeline/simulator/testing/test-invoice';
import { pino } from 'pino';
import { afterAll, afterEach, beforeEach, expect, test, vi } from 'vitest';
import { certify, newKey } from '../../libs/ksef/test/certificates.ts';
import { TrafficCheck } from './open-api.ts';

const signal = new AbortController().signal;
const options = { signal };
const spoolDir = mkdtempSync(join(tmpdir(), 'ksef-conformance-'));
const network = createTransport({ httpsProxy: '' });
const NIP = { type: 'Nip', value: SELLER };

let running: RunningSimulator;
let check: TrafficCheck;
let skippedMs = 0;
const clock = { ...systemClock, nowMs: () => Date.now() + skippedMs };

beforeEach(async () => {
  check = new TrafficCheck();
  skippedMs = 0;
  const sizes = { listPageSizeMax: 2, upoPageSize: 2, exportPartBytes: 500 };
  const quick = { batchMs: 0, onlineMs: 0, exportMs: 0, rateLimits: 'off' };
  running = await startSimulator({ clock, ...sizes, ...quick, onExchange: check.observe });
});

afterEach(async () => {
  await running.close();
  expect([check.requestProblems, check.responseProblems]).toEqual([[], []]);
});

afterAll(async () => {
  await network.close();
  rmSync(spoolDir, { recursive: true });
});

function client(context = NIP, credentials = { token: 'any' }) {
  const connection = { baseUrl: running.url, transport: network.transport, clock };
  const budget = { take: async () => ({ atMs: clock.nowMs(), finish() {} }), block: async () => {} };
  const [publicKeys, log] = [createPublicKeys(connection), pino({ enabled: false })];
  return createKsef({ ...connection, budget, context, credentials: async () => credentials, publicKeys, log });
}

async function done(call) {
  const result = await call;
  expect(result).toMatchObject({ kind: 'done' });
  return result.value;
}

async function sendBatch(ksef, invoices, { compression = 'tar.gz', form = 'FA(3)' } = {}) {
  async function* files() {
    yield invoices.map((xml, index) => ({ name: `${index}.xml`, bytes: Buffer.from(xml) }));
  }
  const built = await buildPackage(compress(files(), compression), {
    compression,
    partBytes: 500,
    rawBytes: 10_000,
    spoolDir,
    signal,
  });
  const { reference, uploads } = await done(ksef.openBatch({ form, offline: true, package: built }, options));
  for (const [index, part] of built.parts.entries()) await done(ksef.uploadPart(uploads[index], part, options));
  await done(ksef.closeBatch(reference, options));
  await built.dispose();
  await vi.waitFor(() => expect(running.simulator.sessions().at(-1).code).not.toBe(150), { timeout: 60_000 });
  return reference;
}

test.each(['tar.gz', 'zip'])('a %s batch, its lists and its UPOs', async (compression) => {
  const ksef = client();
  const session = await sendBatch(ksef, [...testInvoices(3), testInvoice('FV/1')], { compression });
  const numbers = running.simulator.accepted().map(({ ksefNumber }) => ksefNumber);
  const { upoPages, ...status } = await done(ksef.sessionStatus(session, options));
  expect(status).toMatchObject({ code: 200, successfulCount: 3, failedCount: 1 });
  running.simulator.setFault('upo_link_html', { count: 1 });
  const upos = await Promise.all(upoPages.map((page) => done(ksef.sessionUpo(session, page, options))));
  expect(upos.flatMap((upo) => readUpo(upo).entries.map(({ ksefNumber }) => ksefNumber))).toEqual(numbers);
  expect(check.succeeded()).toContain('GET /sessions/{}/upo/{}');
  const page = (failedOnly, next) => done(ksef.sessionInvoices({ session, failedOnly, next }, options));
  expect((await page(false, (await page(false, null)).next)).invoices).toMatchObject([{ code: 200 }, { code: 440 }]);
  expect((await page(true, null)).invoices).toMatchObject([
    { originalSession: session, originalKsefNumber: numbers[0] },
  ]);
  expect(readUpo(await done(ksef.invoiceUpo(session, numbers[0], options))).entries).toHaveLength(1);
});

test('an online session, with a technical correction', async () => {
  const ksef = client();
  await sendBatch(ksef, ['broken']);
  const session = await done(ksef.openOnline('FA(3)', options));
  for (const correctsHash of [null, hash('sha256', 'broken', 'base64')]) {
    const bytes = Buffer.from(testInvoice(correctsHash ? 'corrected' : 'plain'));
    const invoice = { bytes, hash: hash('sha256', bytes, 'base64'), offline: correctsHash !== null, correctsHash };
    const { reference } = await done(ksef.sendOnline(session, invoice, options));
    const status = await done(ksef.invoiceStatus(session.reference, reference, options));
    expect(status).toMatchObject({ code: 200, ksefNumber: running.simulator.accepted().at(-1).ksefNumber });
  }
  await done(ksef.closeOnline(session.reference, options));
  for (const form of ['FA(2)', 'FA_RR(1)']) await done(ksef.openOnline(form, options));
});

test.each([
  ['a token', NIP],
  ['a token', { type: 'InternalId', value: `${SELLER}-12345` }],
  ['a token', { type: 'NipVatUe', value: `${SELLER}-ATU12345678` }],
  ['rsa', NIP],
  ['ec', { type: 'NipVatUe', value: `${SELLER}-ATU12345678` }],
])('login with %s to %j, a refresh, and the checks', async (kind, context) => {
  const ksef = client(context, kind === 'a token' ? undefined : { certificate: certify(newKey(kind)) });
  await done(ksef.logIn(options));
  skippedMs = 14 * 60_000;
  expect((await done(ksef.limits(options))).batch.invoicesMax).toBe(10_000);
  expect(check.succeeded()).toContain('POST /auth/token/refresh');
  await done(ksef.permissions(options));
  await done(ksef.clockSkewMs(options));
});

test('downloads, metadata and exports', async () => {
  const ksef = client();
  const invoices = testInvoices(3);
  const planted = running.simulator.plant(invoices, { atMs: Date.now() - 60_000 });
  expect(String(await done(ksef.downloadInvoice(planted[0].ksefNumber, options)))).toBe(invoices[0]);
  const query = { role: 'seller', by: 'stored', fromMs: Date.now() - 86_400_000, toMs: null };
  const count = async (changed) =>
    (await done(ksef.queryMetadata({ ...query, page: 0, ...changed }, options))).invoices.length;
  expect(await count({ by: 'received', toMs: Date.now(), ksefNumber: planted[0].ksefNumber })).toBe(1);
  for (const role of ['buyer', 'third_party', 'authorized']) expect(await count({ role, by: 'issued' })).toBe(0);
  for (const metadataOnly of [true, false]) {
    const started = await done(ksef.startExport({ ...query, metadataOnly }, options));
    const status = await done(ksef.exportStatus(started.reference, options));
    const contents = await done(ksef.readExport(started, status.package, { signal, spoolDir }));
    const bodies = [];
    for await (const { bytes } of contents.invoices()) bodies.push(String(bytes));
    await contents.dispose();
    expect(contents.metadata.map((entry) => entry.hash)).toEqual(planted.map((entry) => entry.hash));
    expect(bodies).toEqual(metadataOnly ? [] : invoices);
  }
});

test("Latarnia's announcements", async () => {
  const [startMs, endMs] = [Date.now() - 60_000, Date.now() - 30_000];
  running.simulator.announce([{ category: 'FAILURE', startMs, endMs }]);
  const read = await done(readAnnouncements({ url: running.latarniaUrl, transport: network.transport, signal }));
  expect(read).toEqual([{ kind: 'failure', startMs, endMs }]);
});
