import type { Clock } from '@ksef-pipeline/ksef/call';

const CLAIM_MAX_MS = 300;

/**
 * An urgent invoice needs a dozen turns of the event loop, and bulk work could make it wait at each. So bulk work stands
 * aside while one is under way, but not for long, and never for more than half of the time.
 */
export class RightOfWay {
  readonly #clock: Clock;
  #claim: { ending: AbortController; ended: Promise<void> } | undefined;
  #freeUntilMs = 0;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  claim(): void {
    const sinceMs = this.#clock.nowMs();
    if (this.#claim || sinceMs < this.#freeUntilMs) return;
    const ending = new AbortController();
    const end = (): void => {
      this.#claim = undefined;
      this.#freeUntilMs = 2 * this.#clock.nowMs() - sinceMs;
    };
    this.#claim = { ending, ended: this.#clock.sleep(CLAIM_MAX_MS, ending.signal).then(end, end) };
  }

  release(): void {
    this.#claim?.ending.abort();
  }

  /** For bulk work, before each step. */
  async yield(): Promise<void> {
    await this.#claim?.ended;
  }
}
