import { randomBytes } from 'node:crypto';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { pack } from 'tar-stream';
import { afterAll, expect, test } from 'vitest';
import { hashOf, options, scriptedKsef, unwrap } from '../test/scripted-ksef.ts';
import { sessionCipher } from './encryption.ts';

const spoolDir = mkdtempSync(join(tmpdir(), 'export-'));
afterAll(() => rmSync(spoolDir, { recursive: true }));

const QUERY = { role: 'buyer', by: 'stored', fromMs: Date.parse('2027-01-01'), toMs: null };
const BODIES = { A: '<a/>', B: '<b/>', C: '<c/>' };
const TIME = '2027-01-02T09:00:00.3889999+00:00';
const TIME_MS = Date.parse('2027-01-02T09:00:00.388Z');

function listed(ksefNumber, bytes) {
  return {
    ...{
      ksefNumber,
      invoiceHash: hashOf(bytes),
      invoiceNumber: 'FV/1',
      issueDate: '2027-01-02',
      invoicingMode: 'Online',
    },
    ...{ invoicingDate: TIME, acquisitionDate: TIME, permanentStorageDate: TIME, invoiceType: 'Vat' },
    ...{ seller: { nip: '1197690766' }, buyer: { identifier: { type: 'None' } }, formCode: { systemCode: 'FA (3)' } },
    ...{
      netAmount: 100,
      vatAmount: 23,
      grossAmount: 123,
      currency: 'PLN',
      isSelfInvoicing: false,
      hasAttachment: false,
    },
  };
}

async function tarGz(bodies, list = bodies) {
  const tar = pack();
  for (const [number, bytes] of Object.entries(bodies)) tar.entry({ name: `${number}.xml` }, bytes);
  tar.entry(
    { name: '_metadata.json' },
    JSON.stringify({ invoices: Object.entries(list).map((entry) => listed(...entry)) }),
  );
  tar.finalize();
  return gzipSync(await buffer(tar), { level: 1 });
}

/** Starts an export and serves the archive in three parts, listed out of order. */
async function exported(archive, { invoiceCount = 3, metadataOnly = false } = {}) {
  const scripted = scriptedKsef();
  const { ksef, script, always, sent } = scripted;
  script('POST /invoices/exports', { status: 201, body: { referenceNumber: 'E' } });
  const { value: started } = await ksef.startExport({ ...QUERY, metadataOnly }, options);
  const { encryption } = sent('POST /invoices/exports')[0].body;
  const key = {
    key: unwrap(encryption.encryptedSymmetricKey),
    iv: Buffer.from(encryption.initializationVector, 'base64'),
  };
  const third = Math.ceil(archive.length / 3);
  const parts = (third ? [3, 1, 2] : []).map((ordinalNumber) => {
    const cipher = sessionCipher(key);
    const body = Buffer.concat([
      cipher.update(archive.subarray((ordinalNumber - 1) * third, ordinalNumber * third)),
      cipher.final(),
    ]);
    const url = `https://blob.example/${ordinalNumber}`;
    always(`GET ${url}`, { body });
    return {
      ordinalNumber,
      method: 'GET',
      url: `${url}?sig=secret`,
      encryptedPartSize: body.length,
      encryptedPartHash: hashOf(body),
    };
  });
  const ready = { invoiceCount, parts, isTruncated: true, lastPermanentStorageDate: TIME };
  script('GET /invoices/exports/E', { body: { status: { code: 200, description: 'ok' }, package: ready } });
  const { value: status } = await ksef.exportStatus('E', options);
  return {
    ...scripted,
    status,
    read: (more) => ksef.readExport(started, status.package, { ...options, spoolDir, ...more }),
  };
}

async function hashes(contents) {
  const found = {};
  for await (const { metadata, bytes } of contents.invoices()) found[metadata.ksefNumber] = hashOf(bytes);
  await contents.dispose();
  return found;
}

test('a metadata query asks in order of storage, up to the high-water mark', async () => {
  const { ksef, script, sent } = scriptedKsef();
  const body = { hasMore: true, isTruncated: false, permanentStorageHwmDate: TIME, invoices: [listed('A', 'a')] };
  script('POST /invoices/query/metadata', { body });
  expect((await ksef.queryMetadata({ ...QUERY, page: 2 }, options)).value).toMatchObject({
    hasMore: true,
    highWaterMs: TIME_MS,
    invoices: [{ ksefNumber: 'A', hash: hashOf('a'), storedAtMs: TIME_MS, buyerId: null, mode: 'online' }],
  });
  const [request] = sent('POST /invoices/query/metadata');
  expect(request.url).toMatch(/\?sortOrder=Asc&pageOffset=2&pageSize=250$/);
  expect(request.body).toEqual({
    subjectType: 'Subject2',
    dateRange: {
      dateType: 'PermanentStorage',
      from: '2027-01-01T00:00:00.000Z',
      restrictToPermanentStorageHwmDate: true,
    },
  });
});

test.each([
  ['a small', BODIES],
  ['a spooled', { ...BODIES, B: randomBytes(8_500_000) }],
])('%s export gives each invoice with its metadata', async (_, bodies) => {
  const { read, status } = await exported(await tarGz(bodies));
  expect(status.package).toMatchObject({ isTruncated: true, lastMs: TIME_MS, highWaterMs: null });
  const { value } = await read();
  expect(value.missing).toEqual([]);
  expect(await hashes(value)).toEqual({ A: hashOf(bodies.A), B: hashOf(bodies.B), C: hashOf(bodies.C) });
  expect(readdirSync(spoolDir)).toEqual([]);
});

test('an absent or altered invoice is named, and harms no other', async () => {
  const { value } = await (
    await exported(await tarGz({ A: '<a/>', B: '<altered/>', X: '<unlisted/>' }, BODIES))
  ).read();
  expect(value.missing.map((invoice) => invoice.ksefNumber)).toEqual(['B', 'C']);
  expect(await hashes(value)).toEqual({ A: hashOf('<a/>') });
});

test('an export may hold only metadata, or nothing', async () => {
  const metadataOnly = await exported(await tarGz({}, BODIES), { metadataOnly: true });
  expect(metadataOnly.sent('POST /invoices/exports')[0].body).toMatchObject({
    onlyMetadata: true,
    compressionType: 'TarGz',
  });
  expect((await metadataOnly.read()).value).toMatchObject({ metadata: { length: 3 }, missing: [] });
  const { value: empty } = await (await exported(Buffer.alloc(0), { invoiceCount: 0 })).read();
  expect([empty.metadata, await hashes(empty)]).toEqual([[], {}]);
});

test('a bad part is fetched again alone, three times at most', async () => {
  const { read, script, sent } = await exported(await tarGz(BODIES));
  script('GET https://blob.example/2', { body: '<html>' }, new Error('reset'));
  expect((await read()).kind).toBe('done');
  expect([1, 2, 3].map((n) => sent(`GET https://blob.example/${n}`).length)).toEqual([1, 3, 1]);
  script('GET https://blob.example/2', { status: 403 }, { status: 403 }, { status: 403 });
  expect(await read()).toEqual({ kind: 'unknown', message: 'Export E cannot be read: part 2: its link answered 403' });
});

test.each([
  ['inflates past the cap', () => tarGz({ ...BODIES, B: Buffer.alloc(3_000_000) }), /inflates to more than 1000000/],
  ['is cut short', async () => (await tarGz(BODIES)).subarray(0, -20), /unexpected end/i],
  ['is no tar.gz', () => Buffer.from('PK, as a zip begins'), /incorrect header/],
  ['is no tar', () => gzipSync(Buffer.alloc(2000, 'x')), /invalid tar header/i],
  ['lists too few invoices', () => tarGz({ A: '<a/>' }), /lists 1 invoices, and its status says 3/],
  ['lists a path as a number', () => tarGz({}, { '../A': '' }), /bad "ksefNumber"/],
])('an archive that %s gives nothing', async (_, make, message) => {
  const { read } = await exported(await make());
  expect(await read({ inflatedBytesMax: 1_000_000 })).toEqual({
    kind: 'unknown',
    message: expect.stringMatching(message),
  });
});

test('reading may be left early, or aborted', async () => {
  const controller = new AbortController();
  const { read } = await exported(await tarGz({ ...BODIES, B: randomBytes(2_000_000) }));
  const { value } = await read({ signal: controller.signal });
  for await (const { metadata } of value.invoices()) {
    expect(metadata.ksefNumber).toBe('A');
    break;
  }
  const aborted = (async () => {
    for await (const _ of value.invoices()) controller.abort(new Error('stop'));
  })();
  await expect(aborted).rejects.toMatchObject({ name: 'AbortError' });
});

test('an export that KSeF no longer keeps is refused with 410', async () => {
  const { ksef, script } = scriptedKsef();
  script('GET /invoices/exports/E', { status: 410 });
  expect(await ksef.exportStatus('E', options)).toMatchObject({ kind: 'refused', code: 410 });
});
