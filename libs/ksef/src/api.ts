import type { Logger } from 'pino';
import {
  type Budget,
  CALL_TIMEOUT_MS,
  type CallOptions,
  type CallResult,
  type Clock,
  type Place,
  type Transport,
} from './call.ts';
import { exchange, type Reply } from './exchange.ts';
import { readFailure } from './failure.ts';
import type { Reader } from './replies.ts';

interface CallReport {
  /** A budget group, or `upload` or `link` for the unmetered calls. */
  group: string;
  result: CallResult<unknown>['kind'];
  durationMs: number;
}

export interface Connection {
  baseUrl: string;
  transport: Transport;
  clock: Clock;
}

/** Whose budget a call spends, and where it is reported. */
export interface Meter {
  budget: Budget;
  log: Logger;
  /** Told of every exchange, login included. A call that found no place in the budget is no exchange. */
  onCall?: ((report: CallReport) => void) | undefined;
}

export interface Route<T> {
  group: string;
  method: 'GET' | 'POST';
  path: string;
  headers?: Record<string, string>;
  /** An object goes as JSON, a string as XML. */
  body?: object | string;
  read: Reader<T>;
  bytesMax?: number;
}

export interface Answer<T> {
  result: CallResult<T>;
  /** Absent when no reply came. */
  httpStatus?: number;
}

export interface SendOptions extends CallOptions {
  bearer?: string;
}

export type Api = Connection & Meter;

const REPLY_BYTES_MAX = 1_000_000;
const warningsLogged = new WeakMap<Logger, string>();

/** A path whose values stay single segments. */
export function path(parts: TemplateStringsArray, ...values: string[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

/** One metered call: a place in the budget, one exchange, and the meaning of its reply. */
export async function send<T>(api: Api, route: Route<T>, options: SendOptions): Promise<Answer<T>> {
  const place = await freshPlace(api, route.group, options);
  if ('resumeAtMs' in place) return { result: { kind: 'throttled', resumeAtMs: place.resumeAtMs } };

  const name = `${route.method} ${route.path}`;
  const startMs = api.clock.nowMs();
  const reply = await request(api, route, name, { ...options, place }).finally(() => place.finish());
  const result = reply.kind === 'done' ? interpret(api, route, name, reply.value) : reply;
  api.onCall?.({ group: route.group, result: result.kind, durationMs: api.clock.nowMs() - startMs });
  if (result.kind === 'throttled') {
    api.log.warn({ group: route.group, resume_at_ms: result.resumeAtMs }, 'KSeF answered 429');
    await api.budget.block(route.group, result.resumeAtMs);
  }
  return reply.kind === 'done' ? { result, httpStatus: reply.value.status } : { result };
}

/** A login or a suspended process may have used up a place's time, and the call would arrive later than is counted. */
async function freshPlace({ budget, clock }: Api, group: string, options: CallOptions): ReturnType<Budget['take']> {
  const { signal, waitMaxMs = Number.POSITIVE_INFINITY } = options;
  let place = options.place ?? (await budget.take(group, { waitMaxMs, signal }));
  while ('atMs' in place && clock.nowMs() - place.atMs > CALL_TIMEOUT_MS / 2) {
    place.finish();
    place = await budget.take(group, { waitMaxMs, signal });
  }
  return place;
}

async function request(
  api: Api,
  route: Route<unknown>,
  name: string,
  { signal, bearer, place }: SendOptions & { place: Place },
): Promise<CallResult<Reply>> {
  const timeoutMs = CALL_TIMEOUT_MS - Math.max(0, api.clock.nowMs() - place.atMs);
  signal.throwIfAborted();
  const headers: Record<string, string> = { 'x-error-format': 'problem-details', ...route.headers };
  if (bearer) headers.authorization = `Bearer ${bearer}`;
  if (route.body) headers['content-type'] = typeof route.body === 'string' ? 'application/xml' : 'application/json';
  const text = typeof route.body === 'object' ? JSON.stringify(route.body) : route.body;
  const url = api.baseUrl.replace(/\/$/, '') + route.path;
  return exchange(
    api.transport,
    { method: route.method, url, headers, ...(text && { body: Buffer.from(text) }), timeoutMs, signal },
    { name, bytesMax: route.bytesMax ?? REPLY_BYTES_MAX },
  );
}

function interpret<T>({ log, clock }: Api, route: Route<T>, name: string, reply: Reply): CallResult<T> {
  const warning = reply.headers['x-system-warning'];
  if (warning && warningsLogged.get(log) !== warning) {
    warningsLogged.set(log, warning);
    log.warn({ warning, call: name }, 'KSeF sent a system warning');
  }
  return reply.status >= 200 && reply.status < 300 ? route.read(reply, name) : readFailure(reply, name, clock.nowMs());
}
