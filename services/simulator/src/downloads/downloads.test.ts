import { expect, test } from 'vitest';
import { decrypt, sha256 } from '../cryptography.ts';
import { unpack } from '../packages/archive.ts';
import { loggedIn, START_MS } from '../testing/test-caller.ts';
import { BUYER, SELLER, testInvoice, testInvoices } from '../testing/test-invoice.ts';

function filters(range = {}, others = {}) {
  const from = '2026-10-01T00:00:00Z';
  const dateRange = { dateType: 'PermanentStorage', from, restrictToPermanentStorageHwmDate: true, ...range };
  return { subjectType: 'Subject1', dateRange, ...others };
}

async function holding(count: number, options = {}) {
  const setup = await loggedIn(options);
  const planted = setup.simulator.plant(testInvoices(count), { atMs: START_MS - 60_000 });
  const query = (body = filters(), search = '') => setup.caller.call(`POST /invoices/query/metadata${search}`, body);
  const numbers = async (body = filters()) => (await query(body)).json.invoices.map((entry) => entry.invoiceNumber);
  const exported = async (request = {}) => {
    const body = { encryption: await setup.caller.encryption(), filters: filters(), ...request };
    const { json } = await setup.caller.call('POST /invoices/exports', body);
    return (await setup.caller.call(`GET /invoices/exports/${json.referenceNumber}`)).json;
  };
  return { ...setup, planted, query, numbers, exported };
}

async function filesOf(caller, { parts }, compression = 'Zip') {
  const plain = [];
  for (const { url } of parts) plain.push(decrypt((await caller.call(`GET ${url}`)).body, caller.key));
  const files = [];
  for await (const slice of unpack(Buffer.concat(plain), compression, false)) files.push(...slice);
  return files;
}

test('metadata describes an invoice to its parties alone', async () => {
  const { caller, query, numbers, planted } = await holding(1);
  expect((await query()).json.invoices).toMatchObject([
    {
      ksefNumber: planted[0].ksefNumber,
      seller: { nip: SELLER, name: 'Żuraw & Syn' },
      buyer: { identifier: { type: 'Nip', value: BUYER } },
      netAmount: 100,
      vatAmount: 23,
      grossAmount: 123,
      invoiceType: 'Vat',
    },
  ]);
  expect(await numbers(filters({}, { amount: { type: 'Brutto', from: 124 } }))).toEqual([]);
  await caller.logIn({ context: BUYER });
  expect([await numbers(), await numbers(filters({}, { subjectType: 'Subject2' }))]).toEqual([[], ['FV/1']]);
  await caller.logIn({ context: '9999999999' });
  expect((await caller.call(`GET /invoices/ksef/${planted[0].ksefNumber}`)).code).toBe(21164);
});

test('a query is paged, truncated, and resumed from its last date', async () => {
  const { query, numbers } = await holding(23, { queryInvoicesMax: 20 });
  expect((await query()).json).toMatchObject({ hasMore: true, isTruncated: false });
  const last = (await query(filters(), '?pageOffset=1')).json;
  expect(last).toMatchObject({ hasMore: true, isTruncated: true });
  const from = last.invoices.at(-1).permanentStorageDate;
  expect(await numbers(filters({ from }))).toEqual(['FV/20', 'FV/21', 'FV/22', 'FV/23']);
});

test("a range spans at most 100 days, and a time with no offset is Warsaw's", async () => {
  const { query, numbers } = await holding(1);
  expect((await query(filters({ from: '2026-06-26T00:00:00Z' }))).code).toBe(21405);
  expect(await numbers(filters({ from: '2026-10-05T11:59:00' }))).toEqual(['FV/1']);
  expect(await numbers(filters({ from: '2026-10-05T11:59:01' }))).toEqual([]);
});

test('an invoice that becomes visible late holds the high-water mark back', async () => {
  const { caller, clock, simulator, query, numbers } = await holding(1);
  simulator.setFault('invoice_visible_late', { count: 1, durationMs: 60_000 });
  await caller.sendBatch([testInvoice('late'), testInvoice('prompt')]);
  clock.atMs += 59_999;
  expect((await query()).json.permanentStorageHwmDate).toBe('2026-10-05T09:59:59.999999+00:00');
  expect(await numbers()).toEqual(['FV/1']);
  expect(await numbers(filters({ restrictToPermanentStorageHwmDate: false }))).toEqual(['FV/1', 'prompt']);
  expect((await query(filters({ from: '2026-10-05T10:00:00Z' }))).code).toBe(21183);
  expect((await caller.call(`GET /invoices/ksef/${simulator.accepted()[1].ksefNumber}`)).code).toBe(21165);
  clock.atMs += 1;
  expect(await numbers()).toEqual(['FV/1', 'late', 'prompt']);
});

test.each(['Zip', 'TarGz'])('a %s export is truncated, split and encrypted', async (compressionType) => {
  const { caller, exported, planted } = await holding(4, { queryInvoicesMax: 3, exportPartBytes: 500 });
  const ready = (await exported({ compressionType })).package;
  const lastPermanentStorageDate = '2026-10-05T09:59:00.002000+00:00';
  expect(ready).toMatchObject({ invoiceCount: 3, isTruncated: true, lastPermanentStorageDate });
  expect(ready.parts.length).toBeGreaterThan(1);
  const files = await filesOf(caller, ready, compressionType);
  const expected = planted.slice(0, 3).map(({ ksefNumber, hash }) => [`${ksefNumber}.xml`, hash]);
  expect(files.slice(0, 3).map(({ name, body }) => [name, sha256(body)])).toEqual(expected);
  expect(JSON.parse(files[3].body).invoices).toHaveLength(3);
});

test('a metadata-only export shows what was altered and dropped, even with no bodies kept', async () => {
  const { caller, simulator, exported, planted } = await holding(2, { keepBodies: false });
  simulator.drop(planted[0].ksefNumber);
  const { hash, ksefNumber } = simulator.alter(planted[1].ksefNumber);
  const [index, ...others] = await filesOf(caller, (await exported({ onlyMetadata: true })).package);
  expect([index.name, others]).toEqual(['_metadata.json', []]);
  expect(JSON.parse(index.body).invoices).toMatchObject([{ ksefNumber, invoiceHash: hash }]);
  expect(hash).not.toBe(planted[1].hash);
});

test('ten exports may run at once, and none may begin after the high-water mark', async () => {
  const slow = await holding(1, { exportMs: 1000 });
  for (let count = 0; count < 10; count++) expect((await slow.exported()).status.code).toBe(100);
  const request = { encryption: await slow.caller.encryption(), filters: filters() };
  expect((await slow.caller.call('POST /invoices/exports', request)).code).toBe(21182);
  const { exported } = await holding(1);
  expect((await exported({ filters: filters({ from: '2026-10-05T10:00:00Z' }) })).status.code).toBe(420);
});

test('the faults of exports', async () => {
  const { caller, exported } = await holding(1, {
    faults: { export_failed: { count: 1 }, export_part_corrupt: { count: 1 } },
  });
  expect((await exported()).status.code).toBe(550);
  const [{ url, encryptedPartHash }] = (await exported()).package.parts;
  expect(sha256((await caller.call(`GET ${url}`)).body)).not.toBe(encryptedPartHash);
  expect(sha256((await caller.call(`GET ${url}`)).body)).toBe(encryptedPartHash);
});
