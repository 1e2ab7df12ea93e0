import type { Tx } from '@ksef-pipeline/ledger/ledger';
import type { InvoiceRow } from '@ksef-pipeline/ledger/schema';
import type { Core } from '../setup.ts';

/** Why an action leaves an invoice alone. */
export const SKIP_REASONS = {
  accepted: 'KSeF has accepted it, so it is never sent again.',
  under_way: 'It is on its way already. If its seller is held or paused, resume the seller.',
  closed: 'It was cancelled, dismissed or replaced. Name it by its id to send it after all.',
  needs_release: 'It is held to prevent a mistake that cannot be withdrawn. Release it to send it unchanged.',
  no_body: 'The ledger does not hold its bytes. Send it again from its source.',
  bad_event: 'Its event was unreadable, and is not kept whole. Send it again from its source.',
  not_releasable: 'Only a held correction, or an invoice held for its date, can be released.',
  not_invalid_offline: 'Only an offline invoice that was refused here can be sent anyway.',
  no_seller: 'It names no seller. Send it again with `context`.',
  in_doubt: 'An attempt to send it is unresolved, so KSeF may have it.',
  final: 'It has its final outcome already.',
  not_unresolved: 'It is not an unresolved failure.',
  no_outcome: 'It has no outcome to publish yet.',
};

export type SkipReason = keyof typeof SKIP_REASONS;

export class Skips {
  readonly reasons = new Map<number, SkipReason>();

  /** Notes those that have a reason, and gives the rest. */
  sift(invoices: InvoiceRow[], reasonFor: (invoice: InvoiceRow) => SkipReason | undefined): InvoiceRow[] {
    return invoices.filter((invoice) => {
      const reason = reasonFor(invoice);
      if (reason) this.reasons.set(invoice.id, reason);
      return !reason;
    });
  }
}

interface Slice {
  core: Core;
  /** The operator gave these invoices' ids, and did not merely match them. */
  isNamed: boolean;
  /** The invoices as they are before the transaction; they may change until it begins. */
  peek(): Promise<InvoiceRow[]>;
}

/** Does what is slow first, and gives the part that belongs in the transaction. */
export type Operation = (slice: Slice) => Promise<(tx: Tx, invoices: InvoiceRow[], skips: Skips) => Promise<void>>;
