import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { startEngine } from '@ksef-pipeline/engine/engine';
import type { Input } from '@ksef-pipeline/engine/intake/input';
import { isFinal } from '@ksef-pipeline/engine/outcome/outcome';
import { waitUntil } from '@ksef-pipeline/engine/outcome/wait';
import { DEFAULT_SETTINGS, type EngineSettings, type EngineSetup, type Seller } from '@ksef-pipeline/engine/setup';
import { childController } from '@ksef-pipeline/engine/timing/signals';
import { normalizeContext } from '@ksef-pipeline/invoice/context-id';
import type { HttpRequest } from '@ksef-pipeline/ksef/call';
import { HOUR_MS } from '@ksef-pipeline/ksef/time-units';
import { openSqliteLedger } from '@ksef-pipeline/ledger/sqlite';
import { pino } from 'pino';
import type { Rig } from './rig.ts';

export interface NodeOptions {
  contexts?: string[];
  seller?: Partial<Seller>;
  settings?: Partial<EngineSettings>;
  setup?: Partial<EngineSetup>;
  /** Another name gives another ledger. */
  ledger?: string;
  watchEveryMs?: number;
  /** One way; drawn anew for each request and reply. */
  latencyMaxMs?: number;
  /** Called before and after each transaction and each exchange with KSeF. It may kill, freeze or throw. */
  onStep?(step: string, node: Pick<Node, 'kill' | 'freeze'>): void;
}

export type Node = Awaited<ReturnType<typeof startNode>>;

/** One process. Once killed, nothing that it had begun has any further effect, save requests already on the wire. */
export async function startNode(rig: Rig, options: NodeOptions) {
  const { clock, simulator } = rig;
  const path = join(rig.folder, `${options.ledger ?? 'ledger'}.sqlite`);
  const watchEveryMs = options.watchEveryMs ?? HOUR_MS;
  const real = await clock.alone(() => openSqliteLedger({ path, environment: 'simulator', clock, watchEveryMs }));
  const death = childController();
  const errors: string[] = [];
  let frozenUntilMs = 0;
  let buried: Promise<void> | undefined;
  let isStarted = false;

  function kill() {
    death.abort(new Error('Killed'));
    buried ??= Promise.all([engine.close().catch(() => {}), clock.alone(() => real.close())]).then(() => {});
    return buried;
  }

  function freeze(ms: number) {
    frozenUntilMs = clock.nowMs() + ms;
  }

  async function step(name: string) {
    if (isStarted && !death.signal.aborted) options.onStep?.(name, { kill, freeze });
    while (clock.nowMs() < frozenUntilMs) await clock.sleep(frozenUntilMs - clock.nowMs(), death.signal);
    death.signal.throwIfAborted();
  }

  function alone<T>(work: () => Promise<T>) {
    return clock.alone(async () => {
      death.signal.throwIfAborted();
      return work();
    });
  }

  async function write(work) {
    await step('before write');
    const result = await alone(() => real.write(work));
    await step('after write');
    return result;
  }

  async function transport({ body, signal, timeoutMs, ...request }: HttpRequest) {
    const call = `${request.method} ${new URL(request.url).pathname}`;
    const latency = () => 1 + rig.random() * (options.latencyMaxMs ?? 20);
    const bytes = typeof body === 'function' ? await alone(() => buffer(body())) : body && Buffer.from(body);
    await step(`before ${call}`);
    signal.throwIfAborted();
    const arrived = clock.sleep(latency()).then(() => simulator.handle({ ...request, body: bytes }));
    await step(`during ${call}`);
    const result = await arrived;
    await clock.sleep(result.lost === 'timeout' ? timeoutMs : latency() + (result.delayMs ?? 0), signal);
    await step(`after ${call}`);
    if ('lost' in result) throw new Error(`The connection was lost: ${result.lost}`);
    return { status: result.status, headers: result.headers, body: once(result.body) };
  }

  const tasks = Object.fromEntries(
    Object.entries(rig.tasks).map(([name, task]) => {
      return [name, typeof task === 'function' ? (...input) => alone(() => task(...input)) : task];
    }),
  );
  const logged = (line: string) => {
    if (process.env.SIMULATION_LOG) process.stderr.write(line);
    if (!death.signal.aborted && JSON.parse(line).err) errors.push(line);
  };
  const timestamp = () => `,"time":"${new Date(clock.nowMs()).toISOString()}"`;
  const engine = await startEngine({
    ledger: { ...real, write },
    clock,
    random: rig.random,
    log: pino({ level: process.env.SIMULATION_LOG ?? 'error', base: null, timestamp }, { write: logged }),
    tasks,
    transport,
    environment: { name: 'test', baseUrl: 'http://127.0.0.1/v2' },
    sellers: options.contexts.map((context) => ({
      context: normalizeContext(context),
      credentials: async () => ({ token: `token-${context}` }),
      ...options.seller,
    })),
    // Long leases only spare the run its heartbeats.
    settings: { ...DEFAULT_SETTINGS, spoolDir: rig.folder, leaseMs: HOUR_MS, ...options.settings },
    role: 'service',
    ...options.setup,
  });
  isStarted = true;

  const record = (inputs: Input[]) => engine.record(inputs, { account: 'default', channel: 'kafka' });
  /** Waits through holds too. */
  async function finals(ids: string[]) {
    const allFinal = async () => (await engine.outcomes(ids)).every((outcome) => isFinal(outcome.status));
    await waitUntil(engine.core, allFinal, death.signal);
    return engine.outcomes(ids);
  }
  /** As `submit` does it. */
  async function send(inputs: Input[]) {
    const ids = await record(inputs);
    await engine.sendNow();
    return engine.waitFor(ids, death.signal);
  }
  return { engine, ledger: engine.core.ledger, record, send, finals, kill, freeze, errors, dead: death.signal };
}

async function* once(bytes: Buffer) {
  yield bytes;
}
