import type { InvoiceRow } from '@ksef-pipeline/ledger/schema';
import type { Core } from '../setup.ts';
import { fallBack } from './offline.ts';

/** Ends the wait of `offline_fallback` invoices whose channel has no way to name one, as an HTTP request has. */
export class FallbackTimers {
  readonly #core: Core;
  readonly #signal: AbortSignal;

  constructor(core: Core, signal: AbortSignal) {
    this.#core = core;
    this.#signal = signal;
  }

  start(recorded: InvoiceRow[]): void {
    const ids = recorded.filter((row) => row.offline_fallback && row.channel !== 'http').map((row) => row.id);
    if (ids.length === 0) return;
    const { clock, log, settings } = this.#core;
    clock
      .sleep(settings.fallbackWaitMs, this.#signal)
      .then(() => fallBack(this.#core, ids))
      .catch((error) => this.#signal.aborted || log.error({ err: error }, 'Invoices could not be turned offline'));
  }
}
