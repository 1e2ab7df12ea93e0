import type { Clock } from '@ksef-pipeline/ksef/call';
import { DAY_MS } from '@ksef-pipeline/ksef/time-units';

export const NEVER = Number.POSITIVE_INFINITY;
const TIMER_MAX_MS = DAY_MS;
/** A reason of our own spares each abort the making of a stack trace. */
const WOKEN = new Error('Woken');

/** Lets one loop sleep until a time or until it is wanted. A ring while the loop is awake is kept for its next wait. */
export class Alarm {
  readonly #clock: Clock;
  #rung = false;
  #wake: (() => void) | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  ring(): void {
    this.#rung = true;
    this.#wake?.();
  }

  /** Resolves, and never rejects, on a ring, at the time, or when the signal aborts. */
  async wait(signal: AbortSignal, untilMs = NEVER): Promise<void> {
    if (!this.#rung && !signal.aborted) {
      const timer = Number.isFinite(untilMs) ? new AbortController() : undefined;
      let wake = (): void => {};
      await new Promise<void>((resolve) => {
        wake = resolve;
        this.#wake = wake;
        signal.addEventListener('abort', wake);
        const waitMs = Math.min(Math.max(1, Math.ceil(untilMs - this.#clock.nowMs())), TIMER_MAX_MS);
        if (timer) this.#clock.sleep(waitMs, timer.signal).then(wake, wake);
      });
      this.#wake = undefined;
      signal.removeEventListener('abort', wake);
      timer?.abort(WOKEN);
    }
    this.#rung = false;
  }
}
