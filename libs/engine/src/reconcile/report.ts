import type { InvoiceMetadata } from '@ksef-pipeline/ksef/downloads';
import { type ComparedInvoice, readReconciliationRows } from '@ksef-pipeline/ledger/downloads/reconciliations';
import type { Sql } from '@ksef-pipeline/ledger/ledger';
import type { InvoiceRow } from '@ksef-pipeline/ledger/schema';
import type { Role } from '../sync/roles.ts';
import { isoTime } from '../timing/iso-time.ts';

export const DIFFERENCES = {
  missing_in_ksef: 'The ledger calls it accepted, and KSeF does not hold it',
  hash_differs: 'KSeF holds other bytes under its KSeF number',
  status_differs: 'KSeF holds these bytes, and the ledger gives them another status or KSeF number',
  never_sent:
    'KSeF holds it in our name, and it was not sent from here. Unless other software did, the credentials may be stolen',
};

export type DifferenceKind = keyof typeof DIFFERENCES;

export interface Difference {
  kind: DifferenceKind;
  context: string;
  ksef_number: string;
  invoice_number: string | null;
  seller_nip: string | null;
  accepted_at: string | null;
  /** The invoice in the ledger. */
  id: string | null;
  status: string | null;
  ledger_hash: string | null;
  ksef_hash: string | null;
  adopted: boolean;
}

export interface Reconciliation {
  context: string;
  from: string;
  to: string;
  roles: Role[];
  /** KSeF's high-water mark, if that came before the period's end. */
  checked_through: string;
  matched: number;
  /** Accepted too lately for KSeF's lists to show, or still on their way here. */
  too_recent: number;
  /** Self-billed and FA_RR invoices on which we are the seller: their buyers send those. */
  issued_by_buyers: number;
  adopted: number;
  /** Adopted invoices are no longer counted here. */
  differences: Record<DifferenceKind, number>;
}

export function differenceCount({ differences }: Reconciliation): number {
  return Object.values(differences).reduce((sum, count) => sum + count, 0);
}

export function listedDifference(
  kind: DifferenceKind,
  context: string,
  listed: InvoiceMetadata,
  own?: ComparedInvoice,
): Difference {
  return {
    kind,
    context,
    ksef_number: listed.ksefNumber,
    invoice_number: listed.invoiceNumber,
    seller_nip: listed.sellerNip,
    accepted_at: isoTime(listed.acceptedAtMs),
    id: own ? String(own.id) : null,
    status: own?.status ?? null,
    ledger_hash: own?.hash ?? null,
    ksef_hash: listed.hash,
    adopted: false,
  };
}

/** `ksefHash` is of the bytes that a download gave, if it gave any. */
export function unlistedDifference(own: InvoiceRow, ksefHash: string | null): Difference {
  return {
    kind: ksefHash === null ? 'missing_in_ksef' : 'hash_differs',
    context: own.context,
    ksef_number: own.ksef_number as string,
    invoice_number: own.invoice_number,
    seller_nip: own.seller_nip,
    accepted_at: isoTime(own.accepted_at_ms),
    id: String(own.id),
    status: own.status,
    ledger_hash: own.hash,
    ksef_hash: ksefHash,
    adopted: false,
  };
}

/** Each context's latest comparison that ran to its end, by any process. */
export async function readReconciliations(from: Sql): Promise<(Reconciliation & { ended_at_ms: number })[]> {
  const rows = await readReconciliationRows(from);
  return rows.map(({ summary, ended_at_ms }) => ({ ...JSON.parse(summary), ended_at_ms }));
}
