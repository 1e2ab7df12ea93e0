import { nipOf } from '@ksef-pipeline/invoice/nip';
import { readAcceptedBetween } from '@ksef-pipeline/ledger/downloads/reconciliations';
import type { Sql } from '@ksef-pipeline/ledger/ledger';
import type { Role } from '../sync/roles.ts';

/** Dates in Warsaw, YYYY-MM-DD. Both count. */
export interface Period {
  from: string;
  to: string;
}

/** The invoices that a context calls accepted in a period, and which of them KSeF has listed: nine bytes for each. */
export class Expected {
  /** As seller, and as a buyer who issues. Stolen credentials could do either, whatever we have done so far. */
  readonly roles = new Set<Role>(['seller', 'buyer']);
  lastAcceptedAtMs = 0;
  /** Ascending. */
  readonly #ids: number[] = [];
  #seen: Uint8Array | undefined;

  /** One pass over the ledger serves every context. */
  static async read(from: Sql, contexts: string[], period: Period): Promise<Map<string, Expected>> {
    const byContext = new Map(contexts.map((context) => [context, new Expected()]));
    for await (const invoices of readAcceptedBetween(from, period)) {
      for (const { id, context, seller_nip, buyer_id, accepted_at_ms } of invoices) {
        const expected = byContext.get(context);
        if (!expected) continue;
        expected.#ids.push(id);
        expected.lastAcceptedAtMs = Math.max(expected.lastAcceptedAtMs, accepted_at_ms ?? 0);
        if (![seller_nip, buyer_id].includes(nipOf(context))) expected.roles.add('third_party').add('authorized');
      }
    }
    return byContext;
  }

  /** Notes that KSeF lists this invoice. Says whether it was expected and not yet seen. */
  see(id: number): boolean {
    this.#seen ??= new Uint8Array(this.#ids.length);
    let [low, high] = [0, this.#ids.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.#ids[middle] as number) < id) low = middle + 1;
      else high = middle;
    }
    if (this.#ids[low] !== id || this.#seen[low]) return false;
    this.#seen[low] = 1;
    return true;
  }

  unseenIds(): number[] {
    return this.#ids.filter((_, index) => !this.#seen?.[index]);
  }
}
