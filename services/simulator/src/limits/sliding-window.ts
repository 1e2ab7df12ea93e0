import { HOUR_MS, MINUTE_MS } from '../time.ts';
import type { RateLimit } from './rate-limits.ts';

/** The last hour's admitted calls of one counter. */
export class SlidingWindow {
  readonly #arrivalsMs: number[] = [];
  #pruneAtLength = 64;

  /** When the next call fits all three limits. A call leaves a window exactly its length after it came. */
  opensAtMs({ perSecond, perMinute, perHour }: RateLimit, nowMs: number): number {
    const opensAtMs = (limit: number, windowMs: number) => {
      if (limit < 0) return nowMs;
      return (limit === 0 ? nowMs : (this.#arrivalsMs.at(-limit) ?? -Infinity)) + windowMs;
    };
    return Math.max(opensAtMs(perSecond, 1000), opensAtMs(perMinute, MINUTE_MS), opensAtMs(perHour, HOUR_MS));
  }

  add(nowMs: number): void {
    if (this.#arrivalsMs.push(nowMs) < this.#pruneAtLength) return;
    this.#arrivalsMs.splice(
      0,
      this.#arrivalsMs.findIndex((atMs) => atMs > nowMs - HOUR_MS),
    );
    this.#pruneAtLength = 2 * this.#arrivalsMs.length + 64;
  }
}
