import { randomUUID } from 'node:crypto';
import { type Budget, CALL_TIMEOUT_MS, type Clock, type Place } from '@ksef-pipeline/ksef/call';
import type { Limits, RateLimit } from '@ksef-pipeline/ksef/ksef';
import { DEFAULT_LIMITS } from '@ksef-pipeline/ksef/limits';
import { historyNeeded, nextCallAtMs, nextPacedCallAtMs } from '@ksef-pipeline/ksef/rate-window';
import { addCall, blockCalls, type Counter, finishCalls, readBlock, readCalls } from '@ksef-pipeline/ledger/calls';
import type { Ledger, Tx } from '@ksef-pipeline/ledger/ledger';
import pLimit, { type LimitFunction } from 'p-limit';

export interface ContextBudget extends Budget {
  /** How long a call of this group would have to wait now. It takes no place. */
  waitMs(group: string): Promise<number>;
}

/** A long wait is checked again this often, since KSeF may raise the limit meanwhile. */
const RECHECK_MS = 30_000;
const START_WITHIN_MS = 10_000;

type Taken = Place & { atMs: number };

export function rateOf(limits: Limits, group: string): RateLimit {
  const [name = group] = group.split(':');
  return (limits.rates[name] ?? DEFAULT_LIMITS.rates[name] ?? DEFAULT_LIMITS.rates.other) as RateLimit;
}

/**
 * KSeF's rate windows, kept in the ledger so that no restart or second process can overspend them. A call is written
 * before it is made, at the latest time that it could arrive, and moved back to its real end afterwards.
 */
export class Budgets {
  readonly #ledger: Ledger;
  readonly #clock: Clock;
  readonly #lines = new Map<string, { turn: LimitFunction; fullUntilMs: number }>();
  /** Ends that the next transaction will store; until then their calls only count for longer. */
  readonly #finished = new Map<string, number>();

  constructor(ledger: Ledger, clock: Clock) {
    this.#ledger = ledger;
    this.#clock = clock;
  }

  of(context: string, limits: (group: string) => Limits): ContextBudget {
    // Logins are counted by address, whatever the context.
    const counter = (group: string): Counter => ({ scope: group === 'anonymous' ? '' : context, group });
    return {
      take: (group, { waitMaxMs, signal }) => this.#take(counter(group), limits, waitMaxMs, signal),
      waitMs: (group) => this.#ledger.write((tx) => this.#waitMs(tx, counter(group), rateOf(limits(group), group))),
      block: (group, untilMs) =>
        this.#ledger.write((tx) => blockCalls(tx, counter(group), Math.ceil(untilMs + tx.clockOffsetMs))),
    };
  }

  async storeFinished(tx: Tx): Promise<void> {
    const calls = [...this.#finished].map(([id, atMs]) => ({ id, at_ms: Math.ceil(atMs + tx.clockOffsetMs) }));
    this.#finished.clear();
    await finishCalls(tx, calls);
  }

  async #take(
    counter: Counter,
    limits: (group: string) => Limits,
    waitMaxMs: number,
    signal: AbortSignal,
  ): ReturnType<Budget['take']> {
    const key = `${counter.scope} ${counter.group}`;
    const line = this.#lines.get(key) ?? { turn: pLimit(1), fullUntilMs: 0 };
    this.#lines.set(key, line);
    const giveUpAtMs = this.#clock.nowMs() + waitMaxMs;
    for (;;) {
      signal.throwIfAborted();
      // One caller at a time asks the ledger, and those behind it learn from its answer.
      const place = await line.turn(async () => {
        if (this.#clock.nowMs() < line.fullUntilMs) return undefined;
        const taken = await this.#ledger.write((tx) =>
          this.#tryTake(tx, counter, rateOf(limits(counter.group), counter.group)),
        );
        if (typeof taken !== 'number') return this.#unlessStale(taken);
        line.fullUntilMs = this.#clock.nowMs() + Math.min(taken, RECHECK_MS);
        return undefined;
      });
      if (place) return place;
      if (line.fullUntilMs > giveUpAtMs) return { resumeAtMs: line.fullUntilMs };
      await this.#clock.sleep(Math.max(1, line.fullUntilMs - this.#clock.nowMs()), signal);
    }
  }

  async #tryTake(tx: Tx, counter: Counter, limit: RateLimit): Promise<Taken | number> {
    const waitMs = await this.#waitMs(tx, counter, limit);
    if (waitMs > 0) return waitMs;
    const id = randomUUID();
    await addCall(tx, counter, id, tx.nowMs + START_WITHIN_MS + CALL_TIMEOUT_MS);
    return { atMs: tx.nowMs - tx.clockOffsetMs, finish: () => void this.#finished.set(id, this.#clock.nowMs()) };
  }

  /** A process that was suspended meanwhile would arrive later than the ledger has been told. */
  #unlessStale(place: Taken): Place | undefined {
    if (this.#clock.nowMs() - place.atMs < START_WITHIN_MS) return place;
    place.finish();
    return undefined;
  }

  async #waitMs(tx: Tx, counter: Counter, limit: RateLimit): Promise<number> {
    await this.storeFinished(tx);
    const { calls, spanMs } = historyNeeded(limit);
    const stored = await readCalls(tx, counter, Math.floor(tx.nowMs - spanMs), calls);
    // A call still in flight could arrive at any moment, so it counts as arriving now.
    const callsMs = stored.map((atMs) => Math.min(atMs, tx.nowMs));
    const nextAtMs =
      counter.group === 'batchSession' ? nextPacedCallAtMs(callsMs, limit) : nextCallAtMs(callsMs, limit);
    return Math.max(0, Math.ceil(Math.max(nextAtMs, await readBlock(tx, counter)) - tx.nowMs));
  }
}
