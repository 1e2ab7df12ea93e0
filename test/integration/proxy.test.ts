import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { connect } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { createTransport } from '@ksef-pipeline/ksef/transport';
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { certify, newKey } from '../../libs/ksef/test/certificates.ts';
import { hashOf, options, scriptedKsef } from '../../libs/ksef/test/scripted-ksef.ts';

async function listen(server) {
  const sockets = [];
  server.on('connection', (socket) => sockets.push(socket.on('error', () => {})));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return server.address().port;
}

/** A proxy that tunnels everything to one port of ours, whatever host is asked for. */
async function startProxy(port, answer = 'HTTP/1.1 200 OK\r\n\r\n') {
  const tunnels = [];
  const proxy = createServer().on('connect', (request, socket) => {
    tunnels.push({ target: request.url, login: request.headers['proxy-authorization'] });
    socket.write(answer);
    if (answer.includes('200')) socket.pipe(connect(port, '127.0.0.1').on('error', () => {})).pipe(socket);
  });
  return { tunnels, url: `http://user:p%40ss@127.0.0.1:${await listen(proxy)}` };
}

function open(settings) {
  const { transport, close } = createTransport(settings);
  onTestFinished(close);
  return transport;
}

const get = (transport, url, timeoutMs = 30_000) =>
  transport({ method: 'GET', url, headers: {}, timeoutMs, ...options }).then(({ body }) => buffer(body).then(String));

beforeEach(() => {
  for (const name of ['HTTPS_PROXY', 'https_proxy', 'NO_PROXY', 'no_proxy']) vi.stubEnv(name, undefined);
});
afterEach(() => vi.unstubAllEnvs());

test('HTTPS_PROXY carries API calls, uploads and UPO links', async () => {
  const received = [];
  const port = await listen(
    createServer(async (request, response) => {
      received.push({ ...request.headers, body: String(await buffer(request)) });
      if (request.url === '/upo') response.setHeader('x-ms-meta-hash', hashOf('<upo/>')).end('<upo/>');
      else if (request.url === '/part') response.writeHead(201).end();
      else response.end(JSON.stringify({ challenge: 'CR', timestampMs: 0 }));
    }),
  );
  const proxy = await startProxy(port);
  vi.stubEnv('HTTPS_PROXY', proxy.url);
  const origin = `http://127.0.0.1:${port}`;
  // A transport each, so that every call needs a tunnel of its own.
  const ksef = () => scriptedKsef({ baseUrl: `${origin}/v2`, transport: open() }).ksef;
  const part = { ordinal: 1, size: 3, read: () => [Buffer.from('abc')] };
  const results = [
    await ksef().clockSkewMs(options),
    await ksef().uploadPart({ ordinal: 1, method: 'PUT', url: `${origin}/part`, headers: {} }, part, options),
    await ksef().sessionUpo('S', { reference: 'U', url: `${origin}/upo` }, options),
  ];
  expect(results.map(({ kind }) => kind)).toEqual(['done', 'done', 'done']);
  expect(proxy.tunnels).toEqual(Array(3).fill({ target: `127.0.0.1:${port}`, login: `Basic ${btoa('user:p@ss')}` }));
  expect(received[1]).toMatchObject({ 'content-length': '3', body: 'abc' });
  expect(JSON.stringify(received)).not.toContain('proxy-authorization');
});

test.each([
  ['127.0.0.1', 0],
  ['other.example, 127.0.0.1', 0],
  ['*', 0],
  ['other.example', 1],
])('NO_PROXY=%s leaves %i tunnels', async (noProxy, count) => {
  const port = await listen(createServer((_, response) => response.end('ok')));
  const proxy = await startProxy(port);
  vi.stubEnv('NO_PROXY', noProxy);
  expect(await get(open({ httpsProxy: proxy.url }), `http://127.0.0.1:${port}/`)).toBe('ok');
  expect(proxy.tunnels).toHaveLength(count);
});

test('HTTPS is tunnelled, and the server’s certificate is still checked', async () => {
  const { certificate, privateKey } = certify(newKey('ec'), { subject: [{ name: 'commonName', value: 'localhost' }] });
  const port = await listen(
    createTlsServer({ cert: certificate.toString(), key: privateKey.export({ format: 'pem', type: 'pkcs8' }) }),
  );
  const proxy = await startProxy(port);
  await expect(get(open({ httpsProxy: proxy.url }), `https://127.0.0.1:${port}/`)).rejects.toThrow(/certificate/);
  expect(proxy.tunnels).toHaveLength(1);
});

test.each([
  ['refuses', 'HTTP/1.1 407 Login\r\n\r\n', /407/],
  ['says nothing', '', /no answer within/],
])('a proxy that %s fails the call, which does not go around it', async (_, answer, message) => {
  const handler = vi.fn();
  const port = await listen(createServer(handler));
  const proxy = await startProxy(port, answer);
  await expect(
    get(open({ httpsProxy: proxy.url }), `http://127.0.0.1:${port}/`, answer ? 30_000 : 300),
  ).rejects.toThrow(message);
  expect(handler).not.toHaveBeenCalled();
});
