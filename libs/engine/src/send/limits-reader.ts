import type { CallResult } from '@ksef-pipeline/ksef/call';
import { SingleFlight } from '@ksef-pipeline/ksef/single-flight';
import { updateContexts } from '@ksef-pipeline/ledger/contexts';
import type { Sender } from './sender.ts';

const FRESH_MS = 120_000;
const FIRST_READ_RETRY_MS = 500;

/** Reads KSeF's limits into the context's row, and knows when that is next worth doing. */
export class LimitsReader {
  readonly #sender: Omit<Sender, 'access'>;
  readonly #reading = new SingleFlight<CallResult<unknown>>();
  #retryAtMs = 0;
  #areUnavailable = false;

  constructor(sender: Omit<Sender, 'access'>) {
    this.#sender = sender;
  }

  /** Nothing is sent before KSeF has had the chance to name its limits, which may be lower than production's. */
  get areKnown(): boolean {
    return this.#sender.state().limits !== null || this.#areUnavailable;
  }

  get dueAtMs(): number {
    return Math.max((this.#sender.state().limits_at_ms ?? -FRESH_MS) + FRESH_MS, this.#retryAtMs);
  }

  /** KSeF answers, but not on this route: the last limits read hold, or else production's. */
  doWithout(): void {
    this.#areUnavailable = true;
    this.#retryAtMs = this.#sender.core.clock.nowMs() + FRESH_MS;
  }

  read(): Promise<CallResult<unknown>> {
    const { context, core, halted, ksef, state, write } = this.#sender;
    return this.#reading.join(halted, async (signal) => {
      const result = await ksef.limits({ signal, waitMaxMs: 0 });
      const nowMs = core.clock.nowMs();
      if (result.kind === 'done') {
        const read = { limits: JSON.stringify(result.value), limits_at_ms: nowMs };
        await write((tx) => updateContexts(tx, [context], read));
        Object.assign(state(), read);
      } else if (result.kind === 'refused') this.doWithout();
      else if (result.kind === 'throttled') this.#retryAtMs = result.resumeAtMs;
      else this.#retryAtMs = nowMs + (this.areKnown ? FRESH_MS : FIRST_READ_RETRY_MS);
      return result;
    });
  }
}
