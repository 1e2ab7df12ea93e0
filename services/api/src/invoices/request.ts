import { createHash } from 'node:crypto';
import { type Readable, Transform } from 'node:stream';
import { createGunzip } from 'node:zlib';
import type { KeyedRequest } from '@ksef-pipeline/engine/accounts/idempotency';
import type { Input } from '@ksef-pipeline/engine/intake/input';
import type { FastifyRequest } from 'fastify';
import { ApiError, bodyTooLarge } from '../errors.ts';
import type { BodyRoom } from './body-room.ts';

export const WAIT_MAX_SECONDS = 60;
export const IDEMPOTENCY_KEY_PATTERN = /^[ -~]{1,255}$/;

/** Takes room for the body before it is read: at once if its length is declared, and otherwise as it arrives. */
export function withinRoom(request: FastifyRequest, payload: Readable, room: BodyRoom): Readable {
  const declared = request.headers['content-length'];
  if (declared !== undefined) {
    room.growTo(Math.min(Number(declared), request.routeOptions.bodyLimit));
    return payload;
  }
  let bytes = 0;
  const counted = new Transform({
    transform(chunk: Buffer, _, done) {
      bytes += chunk.length;
      try {
        room.growTo(bytes);
      } catch (error) {
        return done(error as Error);
      }
      done(null, chunk);
    },
  });
  // Fastify stops listening once it has refused a body for its size, and more of that body may still come.
  return payload.pipe(counted.on('error', () => {}));
}

export async function bodyOf(request: FastifyRequest, room: BodyRoom): Promise<Buffer> {
  const sent = request.body as Buffer | undefined;
  if (!sent?.length) throw new ApiError(422, 'invalid_parameter', 'The body is empty. Send an event or an invoice.');
  room.growTo(sent.length);
  const encoding = request.headers['content-encoding']?.toLowerCase() ?? 'identity';
  if (encoding === 'identity') return sent;
  if (encoding !== 'gzip') throw new ApiError(415, 'unsupported_media_type', 'Content-Encoding may only be gzip.');
  return inflate(request, sent, room).catch((error) => {
    if (error instanceof ApiError) throw error;
    throw new ApiError(400, 'bad_request', `The body is not gzip, as Content-Encoding says it is: ${error.message}.`);
  });
}

async function inflate(request: FastifyRequest, sent: Buffer, room: BodyRoom): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of createGunzip().end(sent)) {
    bytes += chunk.length;
    if (bytes > request.routeOptions.bodyLimit) throw bodyTooLarge(request);
    room.growTo(bytes);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks, bytes);
}

/** The headers that stand for an event's fields, read as UTF-8. */
export function fieldHeadersOf({ headers }: FastifyRequest): Input['headers'] {
  const names = Object.keys(headers).filter((name) => name.startsWith('ksef'));
  if (names.length === 0) return undefined;
  return Object.fromEntries(
    names.sort().map((name) => [name, Buffer.from(String(headers[name]), 'latin1').toString()]),
  );
}

/** `Prefer: wait=SECONDS`, of RFC 7240. */
export function waitMsOf({ headers }: FastifyRequest): number | undefined {
  const seconds = /(?:^|,) *wait *= *"?(\d+(?:\.\d+)?)/i.exec(String(headers.prefer ?? ''))?.[1];
  return seconds === undefined ? undefined : Math.ceil(Math.min(Number(seconds), WAIT_MAX_SECONDS) * 1000);
}

/** A key belongs to the account, so it outlives a change of API keys; the sandbox has its own. */
export function keyedRequestOf(request: FastifyRequest, body: Buffer): KeyedRequest | undefined {
  const key = request.headers['idempotency-key'];
  if (key === undefined) return undefined;
  if (!IDEMPOTENCY_KEY_PATTERN.test(String(key))) {
    throw new ApiError(422, 'invalid_parameter', 'Idempotency-Key must be 1 to 255 printable ASCII characters.');
  }
  const { mode, account } = request.caller.key;
  const head = JSON.stringify([request.routeOptions.url, fieldHeadersOf(request)]);
  return {
    id: `${mode}/${account}/${key}`,
    fingerprint: createHash('sha256').update(head).update(body).digest('base64'),
  };
}
