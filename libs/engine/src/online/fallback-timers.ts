import type { InvoiceRow } from '@ksef-pipeline/ledger/schema';
import type { Admission } from '../intake/record-chunk.ts';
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

  start(inputs: InvoiceRow[], admissions: Admission[]): void {
    const ids = admissions.flatMap((admission, index) => {
      const isTimed = inputs[index]?.offline_fallback && inputs[index].channel !== 'http';
      return isTimed && 'id' in admission ? Number(admission.id) : [];
    });
    if (ids.length === 0) return;
    const { clock, log, settings } = this.#core;
    clock
      .sleep(settings.fallbackWaitMs, this.#signal)
      .then(() => fallBack(this.#core, ids))
      .catch((error) => this.#signal.aborted || log.error({ err: error }, 'Invoices could not be turned offline'));
  }
}
