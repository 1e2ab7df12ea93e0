import { createDecipheriv } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { hashed, hashOf, options, scriptedKsef, unwrap } from '../test/scripted-ksef.ts';
import { newSessionKey } from './encryption.ts';
import { DEFAULT_LIMITS } from './limits.ts';

const part = (ordinal) => ({ ordinal, size: 3, hash: `hash-${ordinal}`, read: () => [Buffer.from('abc')] });

describe('a batch', () => {
  const OPEN = 'POST /sessions/batch';
  const key = newSessionKey();
  const batch = {
    form: 'FA_RR(1)',
    offline: true,
    package: { compression: 'tar.gz', key, size: 5, hash: 'H', parts: [part(1), part(2)] },
  };
  const upload = (ordinalNumber) => ({
    ordinalNumber,
    method: 'PUT',
    url: `https://blob.example/${ordinalNumber}`,
    headers: { a: 'b', c: null },
  });

  test('is declared with its parts and wrapped key, and its uploads are matched by ordinal', async () => {
    const { ksef, script, sent } = scriptedKsef();
    script(OPEN, { status: 201, body: { referenceNumber: 'S', partUploadRequests: [upload(2), upload(1)], extra: 1 } });
    const { value } = await ksef.openBatch(batch, options);
    expect(value.uploads).toEqual(
      [1, 2].map((n) => ({ ordinal: n, method: 'PUT', url: `https://blob.example/${n}`, headers: { a: 'b' } })),
    );
    const { encryption, ...body } = sent(OPEN)[0].body;
    expect(body).toEqual({
      formCode: { systemCode: 'FA_RR (1)', schemaVersion: '1-1E', value: 'FA_RR' },
      offlineMode: true,
      batchFile: {
        fileSize: 5,
        fileHash: 'H',
        compressionType: 'TarGz',
        fileParts: [1, 2].map((n) => ({ ordinalNumber: n, fileSize: 3, fileHash: `hash-${n}` })),
      },
    });
    expect(unwrap(encryption.encryptedSymmetricKey)).toEqual(key.key);
    expect(encryption.initializationVector).toBe(key.iv.toString('base64'));
  });

  test('that comes back short of an upload is unknown', async () => {
    const { ksef, script } = scriptedKsef();
    script(OPEN, { status: 201, body: { referenceNumber: 'S', partUploadRequests: [upload(1)] } });
    expect(await ksef.openBatch(batch, options)).toEqual({
      kind: 'unknown',
      message: expect.stringContaining('partUploadRequests'),
    });
  });

  test.each([
    [201, 'done'],
    [200, 'unknown'],
    [403, 'unknown'],
    [429, 'unknown'],
  ])('an upload answered by %i is %s, and needs no login or place', async (status, kind) => {
    const { ksef, script, seen } = scriptedKsef();
    script('PUT https://blob.example/1', { status });
    const target = {
      ordinal: 1,
      method: 'PUT',
      url: 'https://blob.example/1?sig=secret',
      headers: { 'x-ms-blob-type': 'BlockBlob' },
    };
    const result = await ksef.uploadPart(target, part(1), options);
    expect(result.kind).toBe(kind);
    expect(JSON.stringify(result)).not.toContain('secret');
    expect(seen.events).toHaveLength(1);
    expect(seen.requests[0]).toMatchObject({ url: target.url, body: Buffer.from('abc') });
    expect(seen.requests[0].headers).toEqual({ 'x-ms-blob-type': 'BlockBlob', 'content-length': '3' });
  });

  test.each([
    ['https://ksef.example/v2', 'http://blob.example/1', 0],
    ['http://ksef.example/v2', 'http://blob.example/1', 1],
    ['http://ksef.example/v2', 'ftp://blob.example/1', 0],
    ['https://ksef.example/v2', 'no url', 0],
  ])('from %s, an upload to %s is made %i times', async (baseUrl, url, count) => {
    const { ksef, seen } = scriptedKsef({ baseUrl });
    await ksef.uploadPart({ ordinal: 1, method: 'PUT', url, headers: {} }, part(1), options);
    expect(seen.requests).toHaveLength(count);
  });
});

test('an online invoice is encrypted under its session’s key', async () => {
  const { ksef, script, sent } = scriptedKsef();
  script('POST /sessions/online', {
    status: 201,
    body: { referenceNumber: 'S', validUntil: '2027-01-04T22:00:00.1234567+01:00' },
  });
  script('POST /sessions/online/S/invoices', { status: 202, body: { referenceNumber: 'I' } });
  const { value: session } = await ksef.openOnline('FA(3)', options);
  expect(session.validUntilMs).toBe(Date.parse('2027-01-04T21:00:00.123Z'));
  const bytes = Buffer.from('<Faktura/>');
  const result = await ksef.sendOnline(
    session,
    { bytes, hash: hashOf(bytes), offline: true, correctsHash: 'C' },
    options,
  );
  expect(result).toEqual({ kind: 'done', value: { reference: 'I' } });

  const { encryption } = sent('POST /sessions/online')[0].body;
  const { encryptedInvoiceContent, ...body } = sent('POST /sessions/online/S/invoices')[0].body;
  const encrypted = Buffer.from(encryptedInvoiceContent, 'base64');
  const decipher = createDecipheriv(
    'aes-256-cbc',
    unwrap(encryption.encryptedSymmetricKey),
    Buffer.from(encryption.initializationVector, 'base64'),
  );
  expect(Buffer.concat([decipher.update(encrypted), decipher.final()])).toEqual(bytes);
  expect(body).toEqual({
    invoiceHash: hashOf(bytes),
    invoiceSize: 10,
    encryptedInvoiceHash: hashOf(encrypted),
    encryptedInvoiceSize: 16,
    offlineMode: true,
    hashOfCorrectedInvoice: 'C',
  });
});

describe('results', () => {
  test('a session’s status carries its counts and UPO pages', async () => {
    const { ksef, script } = scriptedKsef();
    const upo = { pages: [{ referenceNumber: 'U', downloadUrl: 'https://blob.example/u' }] };
    script('GET /sessions/S', {
      body: {
        status: { code: 200, description: 'ok', details: null },
        invoiceCount: 3,
        successfulInvoiceCount: 2,
        upo,
      },
    });
    expect((await ksef.sessionStatus('S', options)).value).toEqual({
      ...{ code: 200, description: 'ok', details: [], invoiceCount: 3, successfulCount: 2, failedCount: null },
      upoPages: [{ reference: 'U', url: 'https://blob.example/u' }],
    });
  });

  test('a page of failed invoices names the originals of duplicates', async () => {
    const { ksef, script, sent } = scriptedKsef();
    const extensions = { originalSessionReferenceNumber: 'O', originalKsefNumber: 'K' };
    const invoices = [
      { invoiceHash: 'H', invoicingMode: 'Offline', status: { code: 440, description: 'd', extensions } },
    ];
    script('GET /sessions/S/invoices/failed', { body: { continuationToken: '', invoices } });
    const { value } = await ksef.sessionInvoices({ session: 'S', failedOnly: true, next: 'T' }, options);
    expect(value).toMatchObject({
      next: null,
      invoices: [
        { code: 440, hash: 'H', ksefNumber: null, mode: 'offline', originalSession: 'O', originalKsefNumber: 'K' },
      ],
    });
    expect(sent('GET /sessions/S/invoices/failed')).toMatchObject([
      { url: expect.stringMatching(/pageSize=1000$/), headers: { 'x-continuation-token': 'T' } },
    ]);
  });

  test('a reference stays one segment of the path', async () => {
    const { ksef, seen } = scriptedKsef();
    await ksef.invoiceStatus('S', '../x?y', options);
    expect(seen.requests.at(-1).url).toBe('https://ksef.example/v2/sessions/S/invoices/..%2Fx%3Fy');
  });

  test.each([
    ['the link', hashed('<linked/>'), '<linked/>'],
    ['the API when the link gives a firewall’s page', { body: '<html>' }, '<routed/>'],
    ['the API when the link gives other bytes', { ...hashed('<linked/>'), body: '<link' }, '<routed/>'],
    ['the API when the link has expired', { status: 403 }, '<routed/>'],
  ])('a UPO comes from %s', async (_, linked, expected) => {
    const { ksef, script, seen } = scriptedKsef();
    script('GET https://blob.example/u', linked);
    script('GET /sessions/S/upo/U', hashed('<routed/>'));
    const { value } = await ksef.sessionUpo('S', { reference: 'U', url: 'https://blob.example/u?sig=secret' }, options);
    expect(value.toString()).toBe(expected);
    expect(seen.events.includes('take sessionMisc')).toBe(expected === '<routed/>');
    expect(seen.requests[0].headers).toEqual({});
    expect(seen.logs.join()).not.toContain('secret');
  });

  test('a downloaded invoice counts only with its hash', async () => {
    const { ksef, script } = scriptedKsef();
    script('GET /invoices/ksef/K', { body: '<html>' }, hashed('<Faktura/>'));
    expect((await ksef.downloadInvoice('K', options)).kind).toBe('unknown');
    expect((await ksef.downloadInvoice('K', options)).value.toString()).toBe('<Faktura/>');
  });
});

test('limits come from KSeF, with production’s for the groups that it leaves out', async () => {
  const { ksef, script, seen } = scriptedKsef();
  const session = (maxInvoices) => ({ maxInvoices, maxInvoiceSizeInMB: 2, maxInvoiceWithAttachmentSizeInMB: 5 });
  script('GET /rate-limits', { body: { batchSession: { perSecond: 1, perMinute: -1, perHour: 9 }, note: 'new' } });
  script('GET /limits/context', { body: { batchSession: session(500), onlineSession: session(7) } });
  expect((await ksef.limits(options)).value).toEqual({
    rates: { ...DEFAULT_LIMITS.rates, batchSession: { perSecond: 1, perMinute: Number.POSITIVE_INFINITY, perHour: 9 } },
    batch: { invoicesMax: 500, bytesMax: 2_000_000, bytesMaxWithAttachment: 5_000_000 },
    online: { invoicesMax: 7, bytesMax: 2_000_000, bytesMaxWithAttachment: 5_000_000 },
  });
  expect(seen.events.filter((event) => event.startsWith('take other'))).toEqual([
    'take other:/rate-limits',
    'take other:/limits/context',
  ]);
});

describe('checks', () => {
  test('KSeF’s clock is read with no login', async () => {
    const { ksef, seen } = scriptedKsef({ skewMs: -4000 });
    expect(await ksef.clockSkewMs(options)).toEqual({ kind: 'done', value: -4000 });
    expect(seen.requests).toHaveLength(1);
  });

  test.each([['["InvoiceWrite"]'], [['InvoiceWrite']]])('permissions come from the token’s claim %j', async (per) => {
    const { ksef, script } = scriptedKsef();
    const token = {
      token: `e30.${Buffer.from(JSON.stringify({ per })).toString('base64url')}.x`,
      validUntil: '2028-01-01',
    };
    script('POST /auth/token/redeem', { body: { accessToken: token, refreshToken: token } });
    expect((await ksef.permissions(options)).value).toEqual({ names: ['InvoiceWrite'], source: 'login' });
  });

  test('permissions come from the grants when the token has no claim', async () => {
    const { ksef, script } = scriptedKsef();
    script('POST /permissions/query/personal/grants', { body: { permissions: [{ permissionScope: 'InvoiceRead' }] } });
    expect((await ksef.permissions(options)).value).toEqual({ names: ['InvoiceRead'], source: 'grants' });
  });
});
