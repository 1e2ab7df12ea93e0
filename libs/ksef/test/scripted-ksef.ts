import { constants, createHash, privateDecrypt } from 'node:crypto';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pino } from 'pino';
import { createKsef } from '../src/client.ts';
import { createPublicKeys } from '../src/public-keys.ts';
import { certify, newKey } from './certificates.ts';

export const MINUTE_MS = 60_000;
export const START_MS = Date.parse('2027-01-04T10:00:00Z');
export const options = { signal: new AbortController().signal };

const ministry = certify(newKey('rsa'));

export const hashOf = (bytes) => createHash('sha256').update(bytes).digest('base64');
export const status = (code, details = []) => ({ body: { status: { code, description: 'opis', details } } });
export const problem = (code) => ({
  status: 400,
  body: { errors: [{ code, description: 'opis', details: ['powód'] }] },
});
export const hashed = (text) => ({ body: text, headers: { 'x-ms-meta-hash': hashOf(text) } });

export function unwrap(base64) {
  const key = { key: ministry.privateKey, padding: constants.RSA_PKCS1_OAEP_PADDING, oaepHash: 'sha256' };
  return privateDecrypt(key, Buffer.from(base64, 'base64'));
}

export function listedKey(publicKeyId, validFrom = '2026-01-01T00:00:00Z', validTo = '2029-01-01T00:00:00Z') {
  const usage = ['KsefTokenEncryption', 'SymmetricKeyEncryption'];
  return { certificate: ministry.certificate.raw.toString('base64'), publicKeyId, validFrom, validTo, usage };
}

/**
 * A client whose transport answers from a script. Logins succeed unless scripted otherwise.
 * A reply is `{ status, headers, body }`, an error to throw, or a function of the request that gives either.
 */
export function scriptedKsef({ baseUrl = 'https://ksef.example/v2', skewMs = 0, ...overrides } = {}) {
  let nowMs = START_MS;
  let issued = 0;
  const clock = {
    nowMs: () => nowMs,
    async sleep(ms) {
      nowMs += ms;
    },
  };
  const token = (kind, lifeMs) => ({ token: `${kind}-${issued}`, validUntil: new Date(nowMs + skewMs + lifeMs) });
  const access = () => {
    issued += 1;
    return token('access', 15 * MINUTE_MS);
  };
  const started = () => ({
    status: 202,
    body: { referenceNumber: 'AU', authenticationToken: token('auth', MINUTE_MS) },
  });
  const standing = {
    'GET /security/public-key-certificates': { body: [listedKey('key-1')] },
    'POST /auth/challenge': () => ({ body: { challenge: 'CR', timestampMs: nowMs + skewMs } }),
    'POST /auth/ksef-token': started,
    'POST /auth/xades-signature': started,
    'GET /auth/AU': status(200),
    'POST /auth/token/redeem': () => ({
      body: { accessToken: access(), refreshToken: token('refresh', 7 * 1440 * MINUTE_MS) },
    }),
    'POST /auth/token/refresh': () => ({ body: { accessToken: access() } }),
    'GET /sessions/S': status(100),
  };
  const queued = {};
  const seen = { requests: [], events: [], blocks: [], logs: [], reports: [], openPlaces: 0 };

  async function transport(request) {
    const route = `${request.method} ${request.url.replace(baseUrl, '').split('?')[0]}`;
    const bytes = typeof request.body === 'function' ? await buffer(request.body()) : request.body;
    const isJson = request.headers['content-type'] === 'application/json';
    const received = { ...request, route, body: isJson ? JSON.parse(bytes) : bytes };
    seen.requests.push(received);
    seen.events.push(route);
    const entry = queued[route]?.shift() ?? standing[route] ?? { status: 404 };
    const reply = typeof entry === 'function' ? await entry(received) : entry;
    if (reply instanceof Error) throw reply;
    const { status = 200, headers = {}, body = '' } = reply;
    const content = typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body);
    return { status, headers, body: Readable.from([Buffer.from(content)]) };
  }

  const budget = {
    async take(group) {
      seen.events.push(`take ${group}`);
      seen.openPlaces += 1;
      return {
        atMs: clock.nowMs(),
        finish() {
          seen.openPlaces -= 1;
        },
      };
    },
    block: async (group, untilMs) => void seen.blocks.push([group, untilMs]),
  };
  const setup = {
    baseUrl,
    transport,
    clock,
    budget,
    context: { type: 'Nip', value: '1197690766' },
    credentials: async () => ({ token: 'secret-token' }),
    publicKeys: createPublicKeys({ baseUrl, transport, clock }),
    log: pino({ level: 'debug' }, { write: (line) => seen.logs.push(line) }),
    onCall: (report) => seen.reports.push(report),
    ...overrides,
  };
  return {
    ksef: createKsef(setup),
    setup,
    clock,
    seen,
    /** The next replies on a route, in order. */
    script(route, ...replies) {
      queued[route] = replies;
    },
    always(route, reply) {
      standing[route] = reply;
    },
    sent: (route) => seen.requests.filter((request) => request.route === route),
  };
}
