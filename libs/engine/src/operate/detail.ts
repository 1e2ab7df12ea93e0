import { readActionsOn } from '@ksef-pipeline/ledger/actions';
import { readInvoices } from '@ksef-pipeline/ledger/invoices/claims';
import { readHistory, readTwinIds } from '@ksef-pipeline/ledger/invoices/history';
import type { InvoiceRow, SessionRow } from '@ksef-pipeline/ledger/schema';
import { readSession } from '@ksef-pipeline/ledger/session-search';
import { isoTime } from '../timing/iso-time.ts';
import { type Batch, batchOf } from './batches.ts';
import { idOf } from './filter.ts';
import { type ListedInvoice, listInvoices, type Reader } from './search.ts';

interface HistoryEntry {
  at: string;
  /** `received`, a status, or an operator's action. */
  event: string;
  /** An error code, or another reason. */
  note: string | null;
  who: string | null;
}

export interface InvoiceDetail extends ListedInvoice {
  channel: InvoiceRow['channel'];
  form: string | null;
  kind: string | null;
  buyer_id: string | null;
  size_bytes: number;
  urgent: boolean;
  offline: boolean;
  corrects_hash: string | null;
  attempts: number;
  /** When a held one is looked at again. */
  retry_at: string | null;
  /** Other inputs that brought the same bytes. */
  same_bytes: string[];
  batch: Batch | null;
  /** Oldest first. */
  history: HistoryEntry[];
}

const ENTRIES_MAX = 200;

export async function readInvoiceDetail(core: Reader, id: string): Promise<InvoiceDetail | undefined> {
  const [input] = await readInvoices(core.ledger, [idOf(id) ?? 0]);
  if (!input) return undefined;
  const [invoice] = input.twin_of === null ? [input] : await readInvoices(core.ledger, [input.twin_of]);
  const [listed] = await listInvoices(core, [input.id]);
  if (!invoice || !listed) return undefined;
  const session = invoice.session_id === null ? undefined : await readSession(core.ledger, invoice.session_id);
  const alike = [invoice.id, ...(await readTwinIds(core.ledger, invoice.id, ENTRIES_MAX))];
  return {
    ...listed,
    channel: input.channel,
    form: invoice.form,
    kind: invoice.kind,
    buyer_id: invoice.buyer_id,
    size_bytes: invoice.body_size,
    urgent: invoice.urgent === 1,
    offline: invoice.offline === 1,
    corrects_hash: invoice.corrects_hash,
    attempts: invoice.attempts,
    retry_at: isoTime(invoice.retry_at_ms),
    same_bytes: alike.filter((other) => other !== input.id).map(String),
    batch: session ? batchOf(session) : null,
    history: await historyOf(core, invoice, session),
  };
}

/** The ledger stores only what is out of the routine; the rest is told by the invoice's and its session's times. */
async function historyOf({ ledger }: Reader, invoice: InvoiceRow, session?: SessionRow): Promise<HistoryEntry[]> {
  const entries: (Omit<HistoryEntry, 'at'> & { atMs: number })[] = [];
  const add = (atMs: number, event: string, note: string | null, who: string | null = null): void => {
    entries.push({ atMs, event, note, who });
  };
  add(invoice.received_at_ms, 'received', invoice.source);
  for (const { at_ms, action, who } of await readActionsOn(ledger, invoice.id, ENTRIES_MAX))
    add(at_ms, action, null, who);
  const stored = await readHistory(ledger, invoice.id, ENTRIES_MAX);
  for (const { at_ms, status, note } of stored.toReversed()) add(at_ms, status, note);
  if (session) add(Math.max(session.sealed_at_ms, invoice.received_at_ms), 'sending', `${session.lane} lane`);
  const isTold = stored.some(({ status, note }) => status === invoice.status && note === invoice.error_code);
  if (!isTold && (invoice.settled_at_ms !== null || invoice.status === 'held')) {
    add(invoice.settled_at_ms ?? invoice.received_at_ms, invoice.status, invoice.ksef_number ?? invoice.error_code);
  }
  return entries
    .sort((a, b) => a.atMs - b.atMs || rankOf(a) - rankOf(b))
    .map(({ atMs, ...entry }) => ({ at: isoTime(atMs), ...entry }));
}

/** Within one millisecond: a setback, then what an operator did about it, then what came of that. */
function rankOf({ event, who }: Pick<HistoryEntry, 'event' | 'who'>): number {
  if (who !== null) return 1;
  return ['received', 'held', 'invalid', 'rejected', 'conflict'].includes(event) ? 0 : 2;
}
