import { once } from 'node:events';
import type { CallFailure, CallOptions, CallResult } from '@ksef-pipeline/ksef/call';
import { updateContexts } from '@ksef-pipeline/ledger/contexts';
import type { InvoiceError } from '@ksef-pipeline/ledger/invoices/status';
import { Alarm } from '../timing/alarm.ts';
import { backoffMs } from '../timing/backoff.ts';
import { childController } from '../timing/signals.ts';
import { holdContext } from './context-holds.ts';
import { LimitsReader } from './limits-reader.ts';
import type { Sender } from './sender.ts';

type Call<T> = (options: CallOptions) => Promise<CallResult<T>>;
type Trouble = Extract<CallFailure, { kind: 'denied' | 'unknown' }>;

const FAILURES_TO_BREAK = 4;
const PERSISTENT_TRIES = 3;

/**
 * One context's circuit breaker. While KSeF does not answer or refuses the credentials, calls wait here, and a single
 * cheap call, the reading of the limits, finds out when that is over.
 */
export class Access {
  readonly limits: LimitsReader;
  readonly #sender: Omit<Sender, 'access'>;
  readonly #onChange: () => void;
  readonly #troubled: Alarm;
  #trouble: Trouble | undefined;
  #restored = childController();
  #failures = 0;
  /** Probes since anything was last sent, which set the wait before the next. */
  #probes = 0;
  /** Probes in a row that got as far as the limits' route, and failed there. */
  #routeFailures = 0;

  constructor(sender: Omit<Sender, 'access'>, onChange: () => void) {
    this.limits = new LimitsReader(sender);
    this.#sender = sender;
    this.#onChange = onChange;
    this.#troubled = new Alarm(sender.core.clock);
  }

  get isAvailable(): boolean {
    return this.#trouble === undefined;
  }

  get maySend(): boolean {
    return this.isAvailable && this.limits.areKnown;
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

  /** For calls that are safe to repeat: waits out a 429, and tries a few times if KSeF gives no answer. */
  async persist<T>(call: Call<T>): Promise<CallResult<T>> {
    const { core, halted } = this.#sender;
    for (let failures = 0; ; ) {
      const result = await this.call(call);
      if (result.kind === 'done' || result.kind === 'refused') return result;
      if (result.kind !== 'throttled' && ++failures === PERSISTENT_TRIES) return result;
      const untilResumeMs = result.kind === 'throttled' ? result.resumeAtMs - core.clock.nowMs() : 0;
      await core.clock.sleep(Math.max(untilResumeMs, backoffMs(failures, 250, 5000, core.random)), halted);
    }
  }

  get areLimitsDue(): boolean {
    return this.isAvailable && this.#sender.core.clock.nowMs() >= this.limits.dueAtMs;
  }

  async refreshLimits(): Promise<void> {
    if (this.areLimitsDue) this.#observe(await this.limits.read());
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
        const probe = await this.limits.read();
        const isRouteDown = await this.#failsAlone(probe);
        if (isRouteDown) this.limits.doWithout();
        if (probe.kind === 'denied' || (probe.kind === 'unknown' && !isRouteDown)) this.#trouble = probe;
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

  /** A probe that keeps failing tries a second route, so that a fault of the first alone cannot stop all sending. */
  async #failsAlone(probe: CallResult<unknown>): Promise<boolean> {
    this.#routeFailures = probe.kind === 'unknown' && !probe.unsent ? this.#routeFailures + 1 : 0;
    // Limits that were never read would be a guess, which takes more proof that the route is down.
    const every = this.limits.areKnown ? 5 : 15;
    if (this.#routeFailures === 0 || this.#routeFailures % every !== 0) return false;
    const { halted, ksef } = this.#sender;
    return (await ksef.clockSkewMs({ signal: halted, waitMaxMs: 0 })).kind === 'done';
  }
}
