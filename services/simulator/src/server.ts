import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { setTimeout } from 'node:timers/promises';
import { PublicKeys } from './auth/public-keys.ts';
import { json, type SimulatorRequest, type SimulatorResult } from './exchange.ts';
import type { SimulatorOptions } from './options.ts';
import { PART_BYTES_MAX } from './sessions/batch-routes.ts';
import { createSimulator, type Simulator } from './simulator.ts';

/** How long a call that is to time out is kept waiting, if its caller never gives up. */
const SILENCE_MS = 10 * 60_000;
const KEEP_ALIVE_MS = 120_000;

export interface ServerOptions extends SimulatorOptions {
  host?: string;
  /** Any free port unless given. */
  port?: number;
  /** Sees each request with its result, before the reply is sent. */
  onExchange?: (request: SimulatorRequest, result: SimulatorResult) => void;
}

export interface RunningSimulator {
  /** KSeF's base URL, which ends in `/v2`. */
  url: string;
  latarniaUrl: string;
  /** The base of the routes that read the record and set faults. */
  controlUrl: string;
  simulator: Simulator;
  close(): Promise<void>;
}

export async function startSimulator(serverOptions: ServerOptions = {}): Promise<RunningSimulator> {
  const { host = '127.0.0.1', port = 0, onExchange, ...options } = serverOptions;
  const simulator = createSimulator({ background: true, ...options });
  // The keys are made once per process; better now than during the first login.
  new PublicKeys().published();
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, (incoming, outgoing) => {
    resultFor(incoming, simulator, onExchange)
      .catch((error: Error) => json(500, { title: 'The simulator failed', status: 500, detail: error.message }))
      .then((result) => deliver(result, outgoing));
  });
  await once(server.listen(port, host), 'listening');
  const origin = `http://${isIPv6(host) ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`;
  const close = async () => {
    const closed = once(server.close(), 'close');
    server.closeAllConnections();
    await closed;
  };
  return {
    url: `${origin}/v2`,
    latarniaUrl: `${origin}/latarnia`,
    controlUrl: `${origin}/simulator`,
    simulator,
    close,
  };
}

async function resultFor(
  incoming: IncomingMessage,
  simulator: Simulator,
  onExchange: ServerOptions['onExchange'],
): Promise<SimulatorResult> {
  const body = await readBody(incoming);
  if (!body) {
    const reply = json(413, {
      title: 'Content Too Large',
      status: 413,
      detail: `The most is ${PART_BYTES_MAX} bytes.`,
    });
    return { ...reply, headers: { ...reply.headers, connection: 'close' } };
  }
  const request: SimulatorRequest = {
    method: incoming.method ?? 'GET',
    url: new URL(incoming.url ?? '/', `http://${incoming.headers.host}`).href,
    headers: incoming.headers as SimulatorRequest['headers'],
    body,
    ip: incoming.socket.remoteAddress,
  };
  const result = await simulator.handle(request);
  onExchange?.(request, result);
  return result;
}

/** Undefined when the body is larger than any that KSeF takes. */
async function readBody(incoming: IncomingMessage): Promise<Buffer | undefined> {
  if (Number(incoming.headers['content-length']) > PART_BYTES_MAX) return undefined;
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of incoming.iterator({ destroyOnReturn: false })) {
    bytes += chunk.length;
    if (bytes > PART_BYTES_MAX) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

async function deliver(result: SimulatorResult, outgoing: ServerResponse): Promise<void> {
  if ('lost' in result) {
    if (result.lost === 'timeout') outgoing.setTimeout(SILENCE_MS, () => outgoing.destroy());
    else outgoing.destroy();
    return;
  }
  if (result.delayMs) await setTimeout(result.delayMs, undefined, { ref: false });
  outgoing.statusCode = result.status;
  outgoing.setHeaders(new Map(Object.entries(result.headers))).end(result.body);
}
