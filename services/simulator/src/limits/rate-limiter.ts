import type { Settings } from '../options.ts';
import { HOUR_MS, isWarsawNight } from '../time.ts';
import {
  DOWNLOAD_GROUPS,
  type LimitGroup,
  NO_LIMIT,
  PRODUCTION_LIMITS,
  type RateLimit,
  type RateLimitOverrides,
} from './rate-limits.ts';
import { SlidingWindow } from './sliding-window.ts';

/** Calls that were already on their way when a block began are not held against the caller. */
const IN_FLIGHT_MS = 1000;
const PENALTY_MS = 1000;

export interface Throttled {
  /** The caller went over a limit. */
  own: number;
  /** The `foreign_429` fault, and calls that were on their way when it fired. */
  injected: number;
  /** The caller came back before an injected `Retry-After` had passed. */
  early: number;
}

interface MeteredCall {
  group: LimitGroup;
  context: string | undefined;
  /** Tells this counter from the others of its group and context. */
  key: string;
}

interface Counter {
  window: SlidingWindow;
  block?: { sinceMs: number; untilMs: number; injected: boolean; strikes: number };
}

export class RateLimiter {
  readonly calls: Partial<Record<LimitGroup, number>> = {};
  readonly throttled: Throttled = { own: 0, injected: 0, early: 0 };
  readonly #counters = new Map<string, Counter>();
  /** The entry under `undefined` serves every context that has none of its own. */
  readonly #overrides = new Map<string | undefined, Settings['rateLimits']>();
  readonly #nightFactor: number;

  constructor(settings: Settings) {
    this.#overrides.set(undefined, settings.rateLimits);
    this.#nightFactor = settings.nightLimitFactor;
  }

  override(limits: RateLimitOverrides | 'off', context?: string): void {
    this.#overrides.set(context, limits);
  }

  restore(context: string): void {
    this.#overrides.delete(context);
  }

  limitOf(group: LimitGroup, context: string | undefined, nowMs: number): RateLimit {
    const overrides = this.#overrides.get(context) ?? this.#overrides.get(undefined);
    if (overrides === 'off') return NO_LIMIT;
    const { perSecond, perMinute, perHour } = { ...PRODUCTION_LIMITS[group], ...overrides?.[group] };
    const factor = DOWNLOAD_GROUPS.includes(group) && isWarsawNight(nowMs) ? this.#nightFactor : 1;
    const scale = (limit: number) => (limit < 0 ? limit : Math.floor(limit * factor));
    return { perSecond: scale(perSecond), perMinute: scale(perMinute), perHour: scale(perHour) };
  }

  /** Counts an arrival, and gives how long the caller must stay away: 0 if the call may go ahead. */
  admit({ group, context, key }: MeteredCall, nowMs: number, foreignBlockMs: () => number | undefined): number {
    this.calls[group] = (this.calls[group] ?? 0) + 1;
    const counter = this.#counter(`${group} ${context} ${key}`);
    if (counter.block && counter.block.untilMs > nowMs) return this.#refuseAgain(counter.block, nowMs);
    const ownMs = counter.window.opensAtMs(this.limitOf(group, context, nowMs), nowMs) - nowMs;
    const injected = ownMs <= 0;
    const waitMs = injected ? foreignBlockMs() : ownMs;
    if (!waitMs) {
      counter.window.add(nowMs);
      return 0;
    }
    this.throttled[injected ? 'injected' : 'own']++;
    counter.block = { sinceMs: nowMs, untilMs: nowMs + waitMs, injected, strikes: 0 };
    return waitMs;
  }

  #refuseAgain(block: NonNullable<Counter['block']>, nowMs: number): number {
    const wasInFlight = nowMs - block.sinceMs < IN_FLIGHT_MS;
    if (!block.injected) this.throttled.own++;
    else this.throttled[wasInFlight ? 'injected' : 'early']++;
    if (!wasInFlight) block.untilMs = Math.min(block.untilMs + ++block.strikes * PENALTY_MS, nowMs + HOUR_MS);
    return block.untilMs - nowMs;
  }

  #counter(key: string): Counter {
    const counter = this.#counters.get(key) ?? { window: new SlidingWindow() };
    this.#counters.set(key, counter);
    return counter;
  }
}
