import type { Clock } from '@ksef-pipeline/ksef/call';
import { HOUR_MS } from '@ksef-pipeline/ksef/time-units';
import pLimit from 'p-limit';

const CLAIM_MAX_MS = 300;
/** From an invoice's verdict until whoever waits for it has been answered. */
const ANSWER_MS = 5;
const EXPECT_FOR_MS = HOUR_MS;
/** What a request takes from its socket to its claim. An empty turn costs microseconds. */
const TURNS_BETWEEN_STEPS = 4;

/**
 * An urgent invoice needs a dozen turns of the event loop, and bulk work could make it wait at each. So bulk work stands
 * aside while one is under way, but not for long, and never for more than two thirds of the time. While more are to be
 * expected it also takes one step at a time, with turns between, so that the next is noticed soon.
 */
export class RightOfWay {
  readonly #clock: Clock;
  readonly #inTurn = pLimit(1);
  #claim: { ending: AbortController; ended: Promise<void> } | undefined;
  #freeUntilMs = 0;
  #expectedUntilMs = 0;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** An urgent invoice came lately, so more may. */
  get isExpected(): boolean {
    return this.#clock.nowMs() < this.#expectedUntilMs;
  }

  claim(): void {
    const clock = this.#clock;
    const sinceMs = clock.nowMs();
    this.#expectedUntilMs = sinceMs + EXPECT_FOR_MS;
    if (this.#claim || sinceMs < this.#freeUntilMs) return;
    const ending = new AbortController();
    const lasting = clock.sleep(CLAIM_MAX_MS, ending.signal).catch(() => clock.sleep(ANSWER_MS));
    const ended = lasting.then(() => {
      this.#claim = undefined;
      this.#freeUntilMs = clock.nowMs() + (clock.nowMs() - sinceMs) / 2;
    });
    this.#claim = { ending, ended };
  }

  release(): void {
    this.#claim?.ending.abort();
  }

  /** For bulk work, before each step. */
  async yield(): Promise<void> {
    if (!this.isExpected) return;
    await this.#inTurn(async () => {
      for (let turn = 0; turn < TURNS_BETWEEN_STEPS; turn++) await this.#clock.sleep(0);
      await this.#claim?.ended;
    });
  }
}
