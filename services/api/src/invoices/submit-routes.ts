import type { Desk } from '@ksef-pipeline/engine/accounts/desk';
import { type Answer, createIdempotency } from '@ksef-pipeline/engine/accounts/idempotency';
import type { Caller } from '@ksef-pipeline/engine/accounts/login';
import { INPUT_BYTES_MAX, type Input } from '@ksef-pipeline/engine/intake/input';
import type { Core } from '@ksef-pipeline/engine/setup';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { ApiError } from '../errors.ts';
import { SUBMIT_BATCH, SUBMIT_ONE } from '../schemas/routes.ts';
import type { ApiSettings } from '../settings.ts';
import { type Reply, replyTo } from './answers.ts';
import { type BodyRoom, createBodyRooms } from './body-room.ts';
import type { Door } from './door.ts';
import { bodyOf, fieldHeadersOf, keyedRequestOf, waitMsOf, withinRoom } from './request.ts';
import { splitBatch } from './split-batch.ts';

declare module 'fastify' {
  interface FastifyRequest {
    /** Set on the routes that take invoices. */
    room: BodyRoom;
  }
}

interface Needs {
  core: Core;
  door: Door;
  settings: ApiSettings;
  deskOf(caller: Caller): Desk;
}

/** A batch of this size is bulk work, and lets urgent invoices by. */
const BULK_BYTES = 500_000;

type Produce = (request: FastifyRequest, body: Buffer) => Promise<Reply>;

/** Needs a scope of its own: bodies stay bytes here, for the worker threads to read. */
export async function submitRoutes(app: FastifyInstance, needs: Needs): Promise<void> {
  const { core, door, settings, deskOf } = needs;
  const handler = answering(needs);
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', { parseAs: 'buffer' }, (_, body, done) => done(null, body));
  app.setValidatorCompiler(() => () => true);
  const newRoom = createBodyRooms();
  app.decorateRequest('room');
  app.addHook('preParsing', async (request, reply, payload) => {
    request.room = newRoom();
    if (!request.raw.destroyed) reply.raw.once('close', request.room.hold());
    return withinRoom(request, payload, request.room);
  });

  async function submit(request: FastifyRequest, inputs: Input[]): Promise<Reply[]> {
    await door.checkOpen();
    const receipts = await deskOf(request.caller).submit(request.caller, inputs, waitMsOf(request));
    const nowMs = core.clock.nowMs();
    return receipts.map((receipt) => replyTo(receipt, nowMs));
  }

  const config = { scope: 'submit' as const };
  app.post(
    '/v1/invoices',
    { config, schema: SUBMIT_ONE, bodyLimit: Math.min(INPUT_BYTES_MAX, settings.bodyBytesMax) },
    handler(async (request, value) => {
      // A live invoice meets the limit where it is counted, which lets a repeat through.
      if (request.caller.key.mode === 'test') await door.checkDailyLimit();
      const [only] = await submit(request, [{ value, format: 'any', headers: fieldHeadersOf(request), source: null }]);
      return only as Reply;
    }),
  );

  app.post(
    '/v1/invoices/batch',
    { config, schema: SUBMIT_BATCH, bodyLimit: settings.bodyBytesMax },
    handler(async (request, body) => {
      const headers = fieldHeadersOf(request);
      if (body.length > BULK_BYTES) await core.rightOfWay.yield();
      const inputs = splitBatch(body, request.caller.account.batchMax).map(
        (value, index): Input => ({ value, format: 'json', headers, source: `invoices[${index}]` }),
      );
      await door.checkDailyLimit();
      return { status: 200, body: { results: (await submit(request, inputs)).map((item) => item.body) } };
    }),
  );
}

/** Wraps a route in its `Idempotency-Key`. */
function answering({ core, settings }: Needs) {
  const once = createIdempotency(core.ledger, settings.answersKeptMs);

  async function answer(request: FastifyRequest, reply: FastifyReply, produce: Produce): Promise<Answer> {
    const body = await bodyOf(request, request.room);
    const run = (): Promise<Answer> => produce(request, body).catch(refusalOnly).then(asAnswer);
    const keyed = keyedRequestOf(request, body);
    if (!keyed) return run();
    const result = await once(keyed, run);
    if (result.kind === 'reused') {
      const message = 'This Idempotency-Key came with another request before. Give each request a key of its own.';
      throw new ApiError(422, 'idempotency_key_reused', message);
    }
    if (result.kind === 'replayed') reply.header('idempotent-replayed', 'true');
    return result.answer;
  }

  return (produce: Produce) => async (request: FastifyRequest, reply: FastifyReply) => {
    // A client that leaves frees nothing while its body is still being worked on.
    const letGo = request.room.hold();
    const { status, body: text } = await answer(request, reply, produce).finally(letGo);
    const retryAfter = status >= 400 ? JSON.parse(text).error?.retry_after : undefined;
    if (retryAfter !== undefined) reply.header('retry-after', retryAfter);
    return reply.code(status).type('application/json').send(text);
  };
}

function refusalOnly(error: unknown): Reply {
  if (error instanceof ApiError) return error;
  throw error;
}

function asAnswer({ status, body }: Reply): Answer {
  return { status, body: JSON.stringify(body) };
}
