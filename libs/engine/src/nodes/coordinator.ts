import {
  type Lease,
  LeaseLost,
  type Node,
  readLeases,
  readNodes,
  removeNodes,
  setHolder,
  writeNode,
} from '@ksef-pipeline/ledger/leases';
import type { Tx } from '@ksef-pipeline/ledger/ledger';
import type { Core } from '../setup.ts';
import { Alarm } from '../timing/alarm.ts';
import { backoffMs } from '../timing/backoff.ts';
import { childController, untilAborted } from '../timing/signals.ts';
import { assignDuties } from './assignment.ts';

/** One turn at a duty. */
export interface Term {
  lease: Lease;
  /** Start nothing new, finish what is under way, and return. */
  stopping: AbortSignal;
  /** Drop everything now. `stopping` has aborted too. */
  halted: AbortSignal;
}

/** Runs until told to stop. If it throws it is run again, so it must start from what the ledger says. */
export type Duty = (term: Term) => Promise<void>;

interface Running {
  lease: Lease;
  stopping: AbortController;
  halted: AbortController;
  ended: Promise<void>;
}

const HANDOVER_MAX_MS = 30_000;

/** Keeps this node alive in the ledger, and runs each duty that it offers on just one of the nodes that do. */
export class Coordinator {
  readonly #core: Core;
  readonly #id: string;
  readonly #onBeat: (tx: Tx) => Promise<void>;
  readonly #duties = new Map<string, Duty>();
  readonly #running = new Map<string, Running>();
  readonly #alarm: Alarm;
  readonly #closing = new AbortController();
  #loop: Promise<void> = Promise.resolve();
  #offersChanged = true;
  #assignment = { of: '', nodeFor: new Map<string, string>() };

  constructor(core: Core, onBeat: (tx: Tx) => Promise<void>) {
    this.#core = core;
    this.#id = `${core.clock.nowMs().toString(36)}-${core.random().toString(36).slice(2)}`;
    this.#onBeat = onBeat;
    this.#alarm = new Alarm(core.clock);
  }

  /** Resolves once this node has taken the free leases that are its to take. */
  async start(): Promise<void> {
    this.#core.ledger.presence?.enter(this.#id);
    await this.#beat();
    this.#loop = this.#keepBeating();
  }

  offer(name: string, duty: Duty): void {
    this.#duties.set(name, duty);
    this.#offersChanged = true;
    this.#alarm.ring();
  }

  /** Lets the duty finish until the deadline, and then halts it. */
  async withdraw(name: string, deadline: AbortSignal): Promise<void> {
    this.#duties.delete(name);
    this.#offersChanged = true;
    const running = this.#running.get(name);
    if (running) await stopRunning(running, deadline);
    this.#alarm.ring();
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#loop;
    await Promise.all([...this.#running.values()].map((running) => stopRunning(running, AbortSignal.abort())));
    await this.#core.ledger.write(async (tx) => {
      await this.#onBeat(tx);
      await removeNodes(tx, [this.#id]);
    });
  }

  async #keepBeating(): Promise<void> {
    const { ledger, clock, log, settings } = this.#core;
    const stopListening = ledger.listen('nodes', () => this.#alarm.ring());
    const everyMs = settings.leaseMs / 4;
    for (let beatAtMs = clock.nowMs() + everyMs; ; ) {
      await this.#alarm.wait(this.#closing.signal, beatAtMs);
      if (this.#closing.signal.aborted) break;
      try {
        const isDue = clock.nowMs() >= beatAtMs;
        if (isDue) beatAtMs = clock.nowMs() + everyMs;
        // A write wakes the other processes, so a beat for each wake-up would never end.
        if (isDue || this.#offersChanged || (await this.#isOutOfStep())) await this.#beat();
      } catch (error) {
        log.error({ err: error }, 'The ledger cannot be written; nothing is sent or acknowledged until it can');
      }
    }
    stopListening();
  }

  async #isOutOfStep(): Promise<boolean> {
    const nodeFor = this.#assign(await readNodes(this.#core.ledger));
    const holders = new Map((await readLeases(this.#core.ledger)).map((lease) => [lease.name, lease.holder]));
    return [...this.#duties.keys(), ...holders.keys()].some((name) => {
      const holder = holders.get(name) ?? null;
      const isMine = nodeFor.get(name) === this.#id;
      const isLeaving = this.#running.get(name)?.stopping.signal.aborted;
      return holder === this.#id ? !isLeaving && (!isMine || !this.#running.has(name)) : isMine && holder === null;
    });
  }

  async #beat(): Promise<void> {
    this.#offersChanged = false;
    const { held, nodeFor } = await this.#core.ledger.write(async (tx) => {
      await this.#onBeat(tx);
      const nodeFor = this.#assign(await this.#renewNodes(tx));
      return { held: await this.#settleLeases(tx, nodeFor), nodeFor };
    });
    for (const [name, running] of this.#running) {
      if (held.get(name)?.epoch !== running.lease.epoch) running.halted.abort(new LeaseLost(running.lease));
      else if (nodeFor.get(name) !== this.#id && this.#duties.has(name)) this.#handOver(running);
    }
    for (const [name, lease] of held) {
      const duty = this.#duties.get(name);
      if (duty && !this.#running.has(name) && nodeFor.get(name) === this.#id) this.#run(lease, duty);
    }
  }

  async #renewNodes(tx: Tx): Promise<Node[]> {
    const { ledger, role, settings } = this.#core;
    const duties = [...this.#duties.keys()];
    const self: Node = { id: this.#id, steady: role === 'service', duties, expiresAtMs: tx.nowMs + settings.leaseMs };
    const known = await readNodes(tx);
    const others = known.filter((node) => node.id !== self.id);
    const dead = others.filter((node) => node.expiresAtMs <= tx.nowMs || ledger.presence?.isGone(node.id));
    await removeNodes(
      tx,
      dead.map((node) => node.id),
    );
    await writeNode(tx, self);
    if (known.find((node) => node.id === self.id)?.duties.join() !== duties.join()) tx.signal('nodes');
    return [self, ...others.filter((node) => !dead.includes(node))];
  }

  /** Takes the free leases that fall to this node, and frees those that it has done with. */
  async #settleLeases(tx: Tx, nodeFor: Map<string, string>): Promise<Map<string, Lease>> {
    const stored = new Map((await readLeases(tx)).map((lease) => [lease.name, lease]));
    const held = new Map<string, Lease>();
    for (const name of new Set([...this.#duties.keys(), ...stored.keys()])) {
      const { holder = null, epoch = 0 } = stored.get(name) ?? {};
      const isMine = nodeFor.get(name) === this.#id;
      if (holder === this.#id && (isMine || this.#running.has(name))) held.set(name, { name, epoch });
      else if (holder === this.#id) await setHolder(tx, { name, epoch }, null);
      else if (holder === null && isMine) {
        held.set(name, { name, epoch: epoch + 1 });
        await setHolder(tx, { name, epoch: epoch + 1 }, this.#id);
      }
    }
    return held;
  }

  #assign(nodes: Node[]): Map<string, string> {
    const of = JSON.stringify(nodes.map(({ id, duties }) => `${id} ${duties}`).sort());
    if (of !== this.#assignment.of) this.#assignment = { of, nodeFor: assignDuties(nodes) };
    return this.#assignment.nodeFor;
  }

  #run(lease: Lease, duty: Duty): void {
    const halted = childController();
    const stopping = childController(halted.signal);
    const ended = this.#supervise(duty, { lease, stopping: stopping.signal, halted: halted.signal }).finally(() => {
      halted.abort();
      this.#running.delete(lease.name);
      this.#offersChanged = true;
      this.#alarm.ring();
    });
    this.#running.set(lease.name, { lease, stopping, halted, ended });
  }

  async #supervise(duty: Duty, term: Term): Promise<void> {
    const { clock, log, random } = this.#core;
    for (let failures = 1; !term.stopping.aborted; failures++) {
      const startedAtMs = clock.nowMs();
      try {
        await duty(term);
      } catch (error) {
        if (term.halted.aborted) return;
        if (error instanceof LeaseLost) return log.warn(error.message);
        if (clock.nowMs() - startedAtMs > 60_000) failures = 1;
        log.error({ err: error, duty: term.lease.name }, 'A duty failed, and will start again from the ledger');
        await new Alarm(clock).wait(term.stopping, clock.nowMs() + backoffMs(failures, 500, 30_000, random));
      }
    }
  }

  #handOver(running: Running): void {
    if (running.stopping.signal.aborted) return;
    running.stopping.abort();
    const halt = (): void => running.halted.abort();
    this.#core.clock.sleep(HANDOVER_MAX_MS, running.halted.signal).then(halt, halt);
  }
}

async function stopRunning(running: Running, deadline: AbortSignal): Promise<void> {
  running.stopping.abort();
  await untilAborted(running.ended, deadline);
  running.halted.abort();
  await running.ended;
}
