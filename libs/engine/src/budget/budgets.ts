import { randomUUID } from 'node:crypto';
import { type Budget, CALL_TIMEOUT_MS, type Clock, type Place } from '@ksef-pipeline/ksef/call';
import type { Limits, RateLimit } from '@ksef-pipeline/ksef/ksef';
import { DEFAULT_LIMITS } from '@ksef-pipeline/ksef/limits';
import { historyNeeded, nextCallAtMs, nextPacedCallAtMs } from '@ksef-pipeline/ksef/rate-window';
import { addCalls, blockCalls, type Counter, finishCalls, readBlock, readCalls } from '@ksef-pipeline/ledger/calls';
import type { Ledger, Tx } from '@ksef-pipeline/ledger/ledger';

export interface ContextBudget extends Budget {
  /** How long a call of this group would have to wait now. It takes no place. */
  waitMs(group: string): Promise<number>;
  /** As `take` with no wait, in a transaction that the caller makes anyway. */
  takeIn(tx: Tx, group: string): ReturnType<Budget['take']>;
}

/** Those who wait for one counter. */
interface Line {
  fullUntilMs: number;
  /** Callers who come before its transaction begins share it. */
  next?: { callers: number; granted: Promise<Granted> } | undefined;
}

interface Granted {
  places: Place[];
  /** When to ask again, for those who got none. */
  resumeAtMs: number;
}

/** A long wait is checked again this often, since KSeF may raise the limit meanwhile. */
export const RECHECK_MS = 30_000;
/** How much longer than its timeout a call may still be on its way. */
const IN_TRANSIT_MS = 10_000;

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
  readonly #lines = new Map<string, Line>();
  /** Ends that the next transaction will store; until then their calls only count for longer. */
  readonly #finished = new Map<string, number>();

  constructor(ledger: Ledger, clock: Clock) {
    this.#ledger = ledger;
    this.#clock = clock;
  }

  of(context: string, limits: (group: string) => Limits): ContextBudget {
    // Logins are counted by address, whatever the context.
    const counter = (group: string): Counter => ({ scope: group === 'anonymous' ? '' : context, group });
    const rate = (group: string): RateLimit => rateOf(limits(group), group);
    return {
      take: (group, { waitMaxMs, signal }) => this.#take(counter(group), () => rate(group), waitMaxMs, signal),
      takeIn: async (tx, group) => {
        const { places, resumeAtMs } = await this.#grant(tx, counter(group), rate(group), 1);
        return places[0] ?? { resumeAtMs };
      },
      waitMs: (group) =>
        this.#ledger.write(async (tx) => (await this.#room(tx, counter(group), rate(group), 0)).waitMs),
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
    rate: () => RateLimit,
    waitMaxMs: number,
    signal: AbortSignal,
  ): ReturnType<Budget['take']> {
    const key = `${counter.scope} ${counter.group}`;
    const line = this.#lines.get(key) ?? { fullUntilMs: 0 };
    this.#lines.set(key, line);
    const giveUpAtMs = this.#clock.nowMs() + waitMaxMs;
    for (;;) {
      signal.throwIfAborted();
      const place = this.#clock.nowMs() < line.fullUntilMs ? undefined : await this.#ask(line, counter, rate);
      if (place) return place;
      if (line.fullUntilMs > giveUpAtMs) return { resumeAtMs: line.fullUntilMs };
      await this.#clock.sleep(Math.max(1, line.fullUntilMs - this.#clock.nowMs()), signal);
    }
  }

  async #ask(line: Line, counter: Counter, rate: () => RateLimit): Promise<Place | undefined> {
    line.next ??= this.#nextRound(line, counter, rate);
    const position = line.next.callers++;
    const { places, resumeAtMs } = await line.next.granted;
    if (position >= places.length) line.fullUntilMs = resumeAtMs;
    return places[position];
  }

  #nextRound(line: Line, counter: Counter, rate: () => RateLimit): NonNullable<Line['next']> {
    const close = (): void => {
      if (line.next === round) line.next = undefined;
    };
    const granted = this.#ledger.write((tx) => {
      close();
      return this.#grant(tx, counter, rate(), round.callers);
    });
    const round: NonNullable<Line['next']> = { callers: 0, granted: granted.finally(close) };
    return round;
  }

  async #grant(tx: Tx, counter: Counter, limit: RateLimit, wanted: number): Promise<Granted> {
    const { free, waitMs } = await this.#room(tx, counter, limit, wanted);
    const ids = Array.from({ length: free }, () => randomUUID());
    await addCalls(tx, counter, ids, tx.nowMs + CALL_TIMEOUT_MS + IN_TRANSIT_MS);
    const atMs = tx.nowMs - tx.clockOffsetMs;
    return {
      places: ids.map((id) => ({ atMs, finish: () => void this.#finished.set(id, this.#clock.nowMs()) })),
      resumeAtMs: this.#clock.nowMs() + Math.min(waitMs, RECHECK_MS),
    };
  }

  /** How many of the wanted calls may go now, and how long the one after those would wait. */
  async #room(tx: Tx, counter: Counter, limit: RateLimit, wanted: number): Promise<{ free: number; waitMs: number }> {
    await this.storeFinished(tx);
    const { calls, spanMs } = historyNeeded(limit);
    const stored = await readCalls(tx, counter, Math.floor(tx.nowMs - spanMs), calls);
    // A call still in flight could arrive at any moment, so it counts as arriving now.
    const callsMs = stored.map((atMs) => Math.min(atMs, tx.nowMs));
    const blockedUntilMs = await readBlock(tx, counter);
    const nextAtMs = counter.group === 'batchSession' ? nextPacedCallAtMs : nextCallAtMs;
    for (let free = 0; ; free++) {
      const waitMs = Math.max(0, Math.ceil(Math.max(nextAtMs(callsMs, limit), blockedUntilMs) - tx.nowMs));
      if (waitMs > 0 || free === wanted) return { free, waitMs };
      callsMs.unshift(tx.nowMs);
    }
  }
}
