import { EventEmitter } from 'node:events';
import type { Limits } from '@ksef-pipeline/ksef/ksef';
import { DEFAULT_LIMITS } from '@ksef-pipeline/ksef/limits';
import { type ContextState, readContexts } from '@ksef-pipeline/ledger/contexts';
import { storedLimits } from '../budget/stored-limits.ts';
import type { Core } from '../setup.ts';
import { Alarm } from '../timing/alarm.ts';

type Listener = (state: ContextState, before: ContextState) => void;

/** Follows every context's row with one query for each change, however many senders there are. */
export class ContextWatch {
  readonly #core: Core;
  readonly #states = new Map<string, ContextState>();
  readonly #limits = new Map<string, { text: string | null; limits: Limits }>();
  readonly #changes = new EventEmitter();
  #seen = -1;
  #lastRead: ContextState | undefined;

  constructor(core: Core) {
    this.#core = core;
  }

  state(context: string): ContextState {
    const state = this.#states.get(context);
    if (!state) throw new Error(`The context ${context} is not in the ledger`);
    return state;
  }

  limits(context: string): Limits {
    const state = this.#states.get(context);
    if (!state) return DEFAULT_LIMITS;
    const known = this.#limits.get(context);
    if (known?.text === state.limits) return known.limits;
    const limits = storedLimits(state);
    this.#limits.set(context, { text: state.limits, limits });
    return limits;
  }

  /** The limits that any context read last. Those on logins are for the address, so they hold for all contexts. */
  latestLimits(): Limits {
    return this.limits(this.#lastRead?.context ?? '');
  }

  listen(context: string, until: AbortSignal, listener: Listener): void {
    this.#changes.on(context, listener);
    until.addEventListener('abort', () => this.#changes.off(context, listener));
  }

  async read(): Promise<void> {
    for (const state of await readContexts(this.#core.ledger, this.#seen)) {
      const before = this.#states.get(state.context) ?? state;
      this.#seen = Math.max(this.#seen, state.touched);
      this.#states.set(state.context, state);
      if ((state.limits_at_ms ?? 0) > (this.#lastRead?.limits_at_ms ?? 0)) this.#lastRead = state;
      this.#changes.emit(state.context, state, before);
    }
  }

  async run(signal: AbortSignal): Promise<void> {
    const { clock, ledger, log, settings } = this.#core;
    const alarm = new Alarm(clock);
    const stopListening = ledger.listen('contexts', () => alarm.ring());
    while (!signal.aborted) {
      await this.read().catch((error) => log.error({ err: error }, 'The ledger cannot be read'));
      // A signal can be lost with a database connection.
      await alarm.wait(signal, clock.nowMs() + settings.leaseMs);
    }
    stopListening();
  }
}
