import { getEventListeners, once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { systemClock } from './system-clock.ts';
import { createTransport } from './transport.ts';

async function serve(handler) {
  const server = createServer(handler).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { transport, close } = createTransport({ httpsProxy: '' });
  onTestFinished(() => close().then(() => void server.close().closeAllConnections()));
  const url = `http://127.0.0.1:${server.address().port}/a?sig=x%2By`;
  return (request) =>
    transport({ method: 'GET', url, headers: {}, timeoutMs: 60_000, signal: new AbortController().signal, ...request });
}

test('a stream goes with its length, a redirect is not followed, and the signal is let go', async () => {
  let received = {};
  const send = await serve(async (request, response) => {
    received = { url: request.url, headers: request.headers, body: String(await buffer(request)) };
    response.writeHead(307, { Location: '/b' }).end('moved');
  });
  const { signal } = new AbortController();
  async function* body() {
    yield* [Buffer.from('ab'), Buffer.alloc(0), Buffer.from('c')];
  }
  const response = await send({ method: 'PUT', headers: { 'content-length': '3' }, body, signal });
  expect([response.status, response.headers.location, String(await buffer(response.body))]).toEqual([
    307,
    '/b',
    'moved',
  ]);
  expect(received).toMatchObject({ url: '/a?sig=x%2By', body: 'abc', headers: { 'content-length': '3' } });
  expect(received.headers).not.toHaveProperty('transfer-encoding');
  await expect.poll(() => getEventListeners(signal, 'abort')).toEqual([]);
});

test.each([
  ['headers', () => {}],
  ['body', (_, response) => response.write('a start')],
])('the deadline covers the %s', async (_, handler) => {
  const send = await serve(handler);
  await expect(send({ timeoutMs: 200 }).then(({ body }) => buffer(body))).rejects.toThrow('no answer within 200 ms');
});

test('an abort ends an exchange, and a sleep, with its reason', async () => {
  const controller = new AbortController();
  const send = await serve(() => controller.abort(new Error('stop')));
  const waits = [send({ signal: controller.signal }), systemClock.sleep(Number.POSITIVE_INFINITY, controller.signal)];
  expect((await Promise.allSettled(waits)).map(({ reason }) => reason.message)).toEqual(['stop', 'stop']);
});

test('a proxy that is no URL is refused without being quoted', () => {
  expect(() => createTransport({ httpsProxy: 'user:secret@proxy:3128' })).toThrow(
    /^HTTPS_PROXY must be a URL such as \S+$/,
  );
});
