import { randomBytes } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { encrypt, sha256 } from '../cryptography.ts';
import { withChecksum } from '../identifiers.ts';
import { writeTar } from '../packages/tar.ts';
import { loggedIn } from '../testing/test-caller.ts';
import { BUYER, SELLER, testInvoice, testInvoices } from '../testing/test-invoice.ts';

const tarOf = (name: string) => writeTar([{ name, body: Buffer.from(testInvoice('1')) }]);

test("the checksum is that of the Ministry's example", () => {
  expect(withChecksum('5265877635-20250826-0100001AF629')).toBe('5265877635-20250826-0100001AF629-AF');
});

test.each(['TarGz', 'Zip'])('a %s batch is processed when its time has passed', async (compression) => {
  const { caller, clock, simulator } = await loggedIn({ batchMs: 1000, batchPerInvoiceMs: 10, upoPageSize: 2 });
  const invoices = testInvoices(3);
  const reference = await caller.sendBatch(invoices, { compression });
  clock.atMs += 1029;
  expect((await caller.session(reference)).status.code).toBe(150);
  expect(simulator.accepted()).toEqual([]);
  clock.atMs += 1;
  const session = await caller.session(reference);
  expect(session).toMatchObject({ status: { code: 200 }, invoiceCount: 3, successfulInvoiceCount: 3 });
  const accepted = simulator.accepted();
  expect(accepted.map(({ hash }) => hash)).toEqual(invoices.map((xml) => sha256(xml)));
  expect(accepted[2]).toMatchObject({ context: SELLER, invoiceNumber: 'FV/3', lane: 'batch', mode: 'online' });
  const upo = await caller.call(`GET ${session.upo.pages[1].downloadUrl}`);
  expect(upo.headers['x-ms-meta-hash']).toBe(sha256(upo.body));
  expect(upo.body.toString().match(/(?<=<NumerKSeFDokumentu>)[^<]+/g)).toEqual([accepted[2].ksefNumber]);
  expect((await caller.call(`GET /invoices/ksef/${accepted[0].ksefNumber}`)).body.toString()).toBe(invoices[0]);
});

test('a whole batch needs no turn of the event loop, so it can run in virtual time', async () => {
  let hasTurned = false;
  setImmediate(() => {
    hasTurned = true;
  });
  const { caller, simulator } = await loggedIn();
  await caller.sendBatch(testInvoices(500));
  expect([simulator.accepted().length, hasTurned]).toEqual([500, false]);
});

test('the same seed gives the same references and numbers', async () => {
  const run = async (seed: number) => {
    const { caller, simulator } = await loggedIn({ seed });
    await caller.sendBatch(testInvoices(2));
    return simulator.accepted();
  };
  expect(await run(7)).toEqual(await run(7));
  expect(await run(7)).not.toEqual(await run(8));
});

test('a duplicate names its original, however its number is written', async () => {
  const { caller, simulator } = await loggedIn();
  const first = await caller.sendBatch([testInvoice('A &amp; ż')]);
  const prefixed = testInvoice('A &amp; ż')
    .replace(/<(\/?)(?=[A-Z])/g, '<$1t:')
    .replace('xmlns=', 'xmlns:t=');
  const commented = testInvoice('<![CDATA[A &]]> ż').replace('<P_1>', '<!-- <P_2>B</P_2> --><P_1>');
  const second = await caller.sendBatch([testInvoice(' A\n&#38;  &#x17C; '), prefixed, commented]);
  const extensions = { originalSessionReferenceNumber: first, originalKsefNumber: simulator.accepted()[0].ksefNumber };
  expect((await caller.session(second)).status.code).toBe(445);
  expect(await caller.list(second, '/failed')).toMatchObject(Array(3).fill({ status: { code: 440, extensions } }));
  expect(simulator.summary().duplicatesReceived).toEqual({ batch: 3, online: 0 });
});

test('each invoice gets its own verdict', async () => {
  const { caller } = await loggedIn();
  const padded = (xml: string) => xml + ' '.repeat(1_000_000);
  const reference = await caller.sendBatch([
    testInvoice('1', { date: '2026-10-04' }),
    testInvoice('2', { date: '2026-10-06' }),
    testInvoice('3', { seller: BUYER }),
    `\ufeff${testInvoice('4')}`,
    padded(testInvoice('5')),
    padded(testInvoice('6', { attachment: true })),
    'not XML',
  ]);
  const entries = await caller.list(reference);
  expect(entries.map(({ status }) => status.code)).toEqual([200, 450, 410, 430, 430, 200, 450]);
  expect([entries[0].invoicingMode, entries[5].invoicingMode]).toEqual(['Offline', 'Online']);
});

test("the day in Warsaw on which a batch was opened decides its invoices' mode", async () => {
  const { caller, clock, simulator } = await loggedIn({ accessTokenMs: 86_400_000 });
  clock.atMs = Date.parse('2026-10-05T21:59:59Z');
  const early = await caller.openBatch([testInvoice('1')]);
  clock.atMs += 2000;
  await early.upload();
  await early.close();
  await caller.sendBatch([testInvoice('2')]);
  expect(simulator.accepted().map(({ mode }) => mode)).toEqual(['online', 'offline']);
});

describe('a package fails as a whole', () => {
  const otherKey = { key: Buffer.alloc(32, 1), iv: Buffer.alloc(16) };
  test.each([
    ['with the IV before a part', 405, ({ key }) => ({ seal: (half) => Buffer.concat([key.iv, encrypt(half, key)]) })],
    ['with parts cut short of a block', 435, () => ({ seal: (half) => encrypt(half, otherKey).subarray(1) })],
    ['that is no archive', 430, () => ({ archive: randomBytes(100) })],
    ['declared as zip', 430, () => ({ compression: 'Zip', archive: gzipSync(tarOf('1.xml')) })],
    ['with a folder in a name', 430, () => ({ archive: gzipSync(tarOf('a/1.xml')) })],
    ['that is cut short', 430, () => ({ archive: gzipSync(tarOf('1.xml').subarray(0, 700)) })],
    ['of two gzip members', 430, () => ({ archive: Buffer.concat([gzipSync(tarOf('1.xml')), gzipSync('x')]) })],
    ['with too many invoices', 420, () => ({})],
  ])('%s', async (_, code, options) => {
    const { caller, simulator } = await loggedIn({ sessionInvoicesMax: 2 });
    const reference = await caller.sendBatch(testInvoices(3), options(caller));
    expect((await caller.session(reference)).status.code).toBe(code);
    expect(simulator.accepted()).toEqual([]);
  });

  test('when its key cannot be unwrapped', async () => {
    const { caller } = await loggedIn();
    const encryption = { ...(await caller.encryption()), encryptedSymmetricKey: randomBytes(256).toString('base64') };
    const reference = await caller.sendBatch(testInvoices(1), { request: { encryption } });
    expect((await caller.session(reference)).status.code).toBe(415);
  });
});

test('uploads are strict, and a close needs every part', async () => {
  const { caller } = await loggedIn();
  const batch = await caller.openBatch(testInvoices(1));
  const { url } = batch.opened.json.partUploadRequests[0];
  expect((await batch.uploadPart(0, { authorization: 'Bearer x' })).status).toBe(401);
  expect((await batch.uploadPart(0, { 'content-length': undefined })).status).toBe(400);
  expect((await batch.uploadPart(0, { 'x-ms-blob-type': undefined })).status).toBe(400);
  expect((await caller.call(`PUT ${url.replace('parts/1', 'parts/2')}`)).status).toBe(403);
  expect((await batch.close()).code).toBe(21205);
  await batch.uploadPart(0, {}, Buffer.from('short'));
  expect((await batch.close()).code).toBe(21157);
  await batch.upload();
  expect((await batch.close()).status).toBe(204);
  expect((await batch.close()).code).toBe(21180);
});

test('an uploaded batch that is not closed in 20 minutes a part is cancelled', async () => {
  const { caller, clock } = await loggedIn();
  const batch = await caller.openBatch(testInvoices(1));
  await batch.upload();
  clock.atMs += 40 * 60_000;
  await caller.logIn();
  expect((await batch.uploadPart(0)).status).toBe(403);
  expect((await batch.close()).code).toBe(21208);
  expect((await caller.session(batch.reference)).status.code).toBe(440);
});

test('lists are paged, and belong to their context', async () => {
  const { caller } = await loggedIn({ listPageSizeMax: 4 });
  const reference = await caller.sendBatch(testInvoices(6));
  const path = `GET /sessions/${reference}/invoices?pageSize=1000`;
  const first = (await caller.call(path)).json;
  const second = (await caller.call(path, undefined, { 'x-continuation-token': first.continuationToken })).json;
  expect([...first.invoices, ...second.invoices].map((entry) => entry.ordinalNumber)).toEqual([1, 2, 3, 4, 5, 6]);
  expect(second.continuationToken).toBeUndefined();
  expect((await caller.call(path, undefined, { 'x-continuation-token': 'x' })).code).toBe(21418);
  expect((await caller.call('GET /sessions?sessionType=Batch&statuses=Succeeded')).json.sessions).toHaveLength(1);
  expect((await caller.call('GET /sessions?sessionType=Batch&statuses=Failed')).json.sessions).toEqual([]);
  await caller.logIn({ context: BUYER });
  expect((await caller.call(path)).code).toBe(21173);
});
