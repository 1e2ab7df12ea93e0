import { once } from 'node:events';
import { connect } from 'node:net';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test, vi } from 'vitest';
import { event, openSite } from './api-fixture.ts';

async function listening(settings) {
  const site = await openSite();
  const { app } = await site.start({}, settings);
  const url = await app.listen({ host: '127.0.0.1', port: 0 });
  async function open() {
    const socket = connect(app.server.address().port, '127.0.0.1');
    onTestFinished(() => socket.destroy());
    await once(socket, 'connect');
    return socket;
  }
  async function post(body, more = {}) {
    const headers = { authorization: `Bearer ${site.liveKey}`, 'content-type': 'application/json', ...more };
    const reply = await fetch(`${url}/v1/invoices`, { method: 'POST', body, headers, duplex: 'half' });
    await reply.arrayBuffer();
    return reply.status;
  }
  return { ...site, app, open, post };
}

const padded = () => Buffer.concat([Buffer.from(JSON.stringify(event())), Buffer.alloc(70_000, ' ')], 70_000);

test('with 256 MB under way a large body is refused as it grows, however it is sent, and a small one passes', async () => {
  const { app, liveKey, open, post } = await listening({ bodyBytesMax: 256_000_000 });
  const head = (path: string, framing: string) =>
    `POST ${path} HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer ${liveKey}\r\nContent-Type: application/json\r\n${framing}\r\n\r\n`;
  const large = await open();
  large.write(head('/v1/invoices/batch', 'Content-Length: 256000000'));
  await vi.waitUntil(async () => (await post(padded())) === 503, { timeout: 10_000 });

  // Both are cut short, so each gets a 503 only if it is counted on its way in.
  const unending = await open();
  unending.write(`${head('/v1/invoices', 'Transfer-Encoding: chunked')}${(70_000).toString(16)}\r\n${padded()}\r\n`);
  expect(String(await once(unending, 'data'))).toMatch(/^HTTP\/1.1 503 /);
  const gzip = { 'content-encoding': 'gzip' };
  expect(await post(gzipSync(Buffer.alloc(1_000_000)).subarray(0, -8), gzip)).toBe(503);
  expect(await post(JSON.stringify(event()))).toBe(202);

  large.destroy();
  await vi.waitUntil(async () => (await post(padded())) === 202, { timeout: 10_000 });
  expect(await post(Readable.toWeb(Readable.from([padded()])))).toBe(202);
  expect(await post(gzipSync(padded()), gzip)).toBe(202);
  app.server.closeAllConnections();
}, 30_000);

test('a connection past the limit is closed unanswered, and the others are served', async () => {
  const { open } = await listening({ connectionsMax: 2 });
  const [first, , third] = [await open(), await open(), await open()];
  expect(await text(third)).toBe('');
  first.write('GET /healthz HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n');
  expect(await text(first)).toMatch(/^HTTP\/1.1 200 /);
});

test('while the disk is nearly full nothing is stored, reads go on, and the same request passes afterwards', async () => {
  const site = await openSite();
  const { id } = (await site.client.post(event())).body;
  const free = vi.spyOn(site.ledger, 'freeBytes').mockResolvedValue(5_000_000);
  site.clock.atMs += 1000;
  const request = [event(), { 'idempotency-key': 'first' }];
  const sandbox = site.as(await site.key({ mode: 'test' }));
  for (const reply of [
    await site.client.post(...request),
    await site.client.batch([event()]),
    await sandbox.post(event()),
  ]) {
    expect(reply).toMatchObject({ status: 503, code: 'unavailable', headers: { 'retry-after': '5' } });
    expect(reply.body.error.message).toContain('Only 5 MB are free');
  }
  expect([await site.rows('invoices'), await site.rows('sandbox_invoices')]).toMatchObject([[{ id: Number(id) }], []]);
  expect((await site.client.get(`/v1/invoices/${id}`)).status).toBe(200);
  free.mockRestore();
  site.clock.atMs += 1000;
  expect((await site.client.post(...request)).status).toBe(202);
});

test('an xml_s3 that cannot be fetched fails no request that arrives with it', async () => {
  const site = await openSite();
  site.engine.core.fetchBody = () => Promise.reject(new Error('S3 is away'));
  const events = [event(), { xml_s3: 's3://inputs/1.xml' }, event()];
  const replies = await Promise.all(events.map((one) => site.client.post(one)));
  expect(replies.map(({ status }) => status)).toEqual([202, 503, 202]);
});

test('a body of no declared length is refused past the largest size', async () => {
  const { post } = await listening({ bodyBytesMax: 50_000 });
  expect(await post(Readable.toWeb(Readable.from([padded()])))).toBe(413);
});

test("an account's sandbox takes 200 MB a day, and then stops only that account's test keys", async () => {
  const site = await openSite({ accounts: [{ name: 'other', sellers: 'all' }] });
  const sandbox = site.as(await site.key({ mode: 'test' }));
  const first = event();
  await sandbox.post(first);
  expect(await site.rows('quota_counts')).toMatchObject([{ count: Buffer.byteLength(first.xml) + 1000 }]);
  await site.ledger.write(({ db }) => db.updateTable('quota_counts').set({ count: 199_999_999 }).execute());
  expect((await sandbox.post(event())).status).toBe(200);
  expect(await sandbox.post(event())).toMatchObject({
    status: 429,
    body: { error: { code: 'sandbox_limit_reached', retry_after: 16 * 3600 } },
  });
  const other = site.as(await site.key({ account: 'other', mode: 'test' }));
  const unharmed = [await sandbox.post(first), await other.post(event()), await site.client.post(event())];
  expect(unharmed.map(({ status }) => status)).toEqual([200, 200, 202]);
  site.clock.atMs += 16 * 3_600_000;
  expect((await sandbox.post(event())).status).toBe(200);
});

test('requests for the account that arrive together count the backlog once', async () => {
  const site = await openSite();
  const status = vi.spyOn(site.engine, 'status');
  const replies = await Promise.all(Array.from({ length: 20 }, () => site.client.get('/v1/account')));
  expect(replies.map((reply) => reply.status)).toEqual(Array(20).fill(200));
  expect(status).toHaveBeenCalledTimes(1);
});
