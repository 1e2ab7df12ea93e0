import { once } from 'node:events';
import type { CallFailure, CallOptions, CallResult } from '@ksef-pipeline/ksef/call';
import { SingleFlight } from '@ksef-pipeline/ksef/single-flight';
import { updateContexts } from '@ksef-pipeline/ledger/contexts';
import type { InvoiceError } from '@ksef-pipeline/ledger/invoices/status';
import { Alarm } from '../timing/alarm.ts';
import { backoffMs } from '../timing/backoff.ts';
import { childController } from '../timing/signals.ts';
import { holdContext } from './context-holds.ts';
import type { Sender } from './sender.ts';

type Call<T> = (options: CallOptions) => Promise<CallResult<T>>;
type Trouble = Extract<CallFailure, { kind: 'denied' | 'unknown' }>;
export type Answer<T> = Extract<CallResult<T>, { kind: 'done' | 'refused' }>;

const FAILURES_TO_BREAK = 4;
const LIMITS_FRESH_MS = 120_000;

/**
 * One context's circuit breaker. While KSeF does not answer or refuses the credentials, calls wait here, and a single
 * cheap call, the reading of the limits, finds out when that is over.
 */
export class Access {
  readonly #sender: Omit<Sender, 'access'>;
  readonly #onChange: () => void;
  readonly #reading = new SingleFlight<CallResult<unknown>>();
  readonly #troubled: Alarm;
  #trouble: Trouble | undefined;
  #restored = childController();
  #failures = 0;
  /** Probes since anything was last sent, which set the wait before the next. */
  #probes = 0;
  #limitsTriedAtMs = 0;
  #areLimitsRefused = false;

  constructor(sender: Omit<Sender, 'access'>, onChange: () => void) {
    this.#sender = sender;
    this.#onChange = onChange;
    this.#troubled = new Alarm(sender.core.clock);
  }

  get isAvailable(): boolean {
    return this.#trouble === undefined;
  }

  /** Nothing is sent before KSeF has had the chance to name its limits, which may be lower than production's. */
  get maySend(): boolean {
    return this.isAvailable && (this.#sender.state().limits !== null || this.#areLimitsRefused);
  }

  /** One try, once the breaker allows. `mayBeDenied` is for calls whose permission sending does not need. */
  async call<T>(call: Call<T>, options: Partial<CallOptions> & { mayBeDenied?: true } = {}): Promise<CallResult<T>> {
    const { mayBeDenied, ...rest } = options;
    const signal = options.signal ?? this.#sender.halted;
    // A caller with a place, or little time, has looked at the breaker itself.
    while (this.#trouble && !options.place && options.waitMaxMs === undefined) {
      await once(this.#restored.signal, 'abort', { signal });
    }
    const result = await call({ ...rest, signal });
    if (!(mayBeDenied && result.kind === 'denied' && result.reason === 'permission')) this.#observe(result);
    return result;
  }

  /** For calls that are safe to repeat: tries until KSeF gives an answer. */
  async persist<T>(call: Call<T>): Promise<Answer<T>> {
    const { core, halted } = this.#sender;
    for (let failures = 1; ; failures++) {
      const result = await this.call(call);
      if (result.kind === 'done' || result.kind === 'refused') return result;
      const untilResumeMs = result.kind === 'throttled' ? result.resumeAtMs - core.clock.nowMs() : 0;
      await core.clock.sleep(Math.max(untilResumeMs, backoffMs(failures, 250, 300_000, core.random)), halted);
    }
  }

  /** Reads KSeF's limits again unless that was done lately. If it fails, the last known ones hold, if there are any. */
  async refreshLimits(): Promise<void> {
    const { core, halted, state } = this.#sender;
    if (core.clock.nowMs() - Math.max(state().limits_at_ms ?? 0, this.#limitsTriedAtMs) < LIMITS_FRESH_MS) return;
    for (let failures = 1; !this.#trouble && failures <= FAILURES_TO_BREAK; failures++) {
      const result = await this.#readLimits();
      this.#observe(result);
      if (result.kind !== 'unknown' || state().limits !== null || this.#trouble) return;
      await core.clock.sleep(backoffMs(failures, 100, 1000, core.random), halted);
    }
  }

  async hold(error: InvoiceError): Promise<void> {
    const { context, log, write } = this.#sender;
    log.error({ code: error.code }, `Sending is held: ${error.message}`);
    await write((tx) => holdContext(tx, context, error));
  }

  /** KSeF has taken something from us, so whatever held the context is over. */
  async confirm(): Promise<void> {
    this.#probes = 0;
    const { context, state, write } = this.#sender;
    if (state().hold !== null) await write((tx) => updateContexts(tx, [context], { hold: null }));
  }

  /** A person has lifted the hold: try at once. */
  retryNow(): void {
    if (this.#trouble) this.#troubled.ring();
  }

  async watch(): Promise<void> {
    const { core, halted, log } = this.#sender;
    for (await this.#troubled.wait(halted); !halted.aborted; await this.#troubled.wait(halted)) {
      for (let trouble = this.#trouble; trouble && !halted.aborted; trouble = this.#trouble) {
        await this.#report(trouble);
        this.#probes += 1;
        const [firstMs, maxMs] = trouble.kind === 'denied' ? [60_000, 900_000] : [2000, 60_000];
        await this.#troubled.wait(halted, core.clock.nowMs() + backoffMs(this.#probes, firstMs, maxMs, core.random));
        const probe = await this.#readLimits();
        if (probe.kind === 'denied' || probe.kind === 'unknown') this.#trouble = probe;
        else await this.#restore(trouble, probe.kind === 'done');
        if (!this.#trouble) log.info('Calling KSeF again');
      }
    }
  }

  #observe(result: CallResult<unknown>): void {
    if (result.kind === 'throttled') return;
    this.#failures = result.kind === 'unknown' ? this.#failures + 1 : 0;
    if (result.kind === 'unknown') this.#sender.log.warn(`A call to KSeF failed: ${result.message}`);
    if (this.#trouble || result.kind === 'done' || result.kind === 'refused') return;
    if (result.kind === 'unknown' && this.#failures < FAILURES_TO_BREAK) return;
    this.#trouble = result;
    this.#troubled.ring();
    this.#onChange();
  }

  async #report(trouble: Trouble): Promise<void> {
    if (trouble.kind === 'denied') return this.hold({ code: trouble.reason, message: trouble.message, details: null });
    const { context, log, state, write } = this.#sender;
    log.warn(`KSeF does not answer, and invoices wait for it: ${trouble.message}`);
    if (state().outage_since_ms === null)
      await write((tx) => updateContexts(tx, [context], { outage_since_ms: tx.nowMs }));
  }

  async #restore(trouble: Trouble, isProven: boolean): Promise<void> {
    // Reading the limits proves the login, but not the right to send.
    const isLoginOver = isProven && trouble.kind === 'denied' && trouble.reason !== 'permission';
    const { context, write } = this.#sender;
    await write((tx) => updateContexts(tx, [context], { outage_since_ms: null, ...(isLoginOver && { hold: null }) }));
    this.#trouble = undefined;
    this.#failures = FAILURES_TO_BREAK - 2;
    this.#restored.abort();
    this.#restored = childController();
    this.#onChange();
  }

  #readLimits(): Promise<CallResult<unknown>> {
    const { context, core, halted, ksef, state, write } = this.#sender;
    return this.#reading.join(halted, async (signal) => {
      const result = await ksef.limits({ signal, waitMaxMs: 0 });
      if (result.kind !== 'unknown') this.#limitsTriedAtMs = core.clock.nowMs();
      this.#areLimitsRefused = result.kind === 'refused';
      if (result.kind !== 'done') return result;
      const read = { limits: JSON.stringify(result.value), limits_at_ms: core.clock.nowMs() };
      await write((tx) => updateContexts(tx, [context], read));
      Object.assign(state(), read);
      return result;
    });
  }
}
