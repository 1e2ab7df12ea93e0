import type { Clock } from '@ksef-pipeline/ksef/call';

const CLAIM_MAX_MS = 300;
/** From an invoice's verdict until whoever waits for it has been answered. */
const ANSWER_MS = 5;

/**
 * An urgent invoice needs a dozen turns of the event loop, and bulk work could make it wait at each. So bulk work stands
 * aside while one is under way, but not for long, and never for more than two thirds of the time.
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
      this.#freeUntilMs = this.#clock.nowMs() + (this.#clock.nowMs() - sinceMs) / 2;
    };
    this.#claim = {
      ending,
      ended: this.#clock
        .sleep(CLAIM_MAX_MS, ending.signal)
        .catch(() => this.#clock.sleep(ANSWER_MS))
        .then(end),
    };
  }

  release(): void {
    this.#claim?.ending.abort();
  }

  /** For bulk work, before each step. */
  async yield(): Promise<void> {
    await this.#claim?.ended;
  }
}
