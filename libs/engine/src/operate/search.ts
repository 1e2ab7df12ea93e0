import { lastId } from '@ksef-pipeline/ledger/bulk';
import { readInvoices } from '@ksef-pipeline/ledger/invoices/claims';
import { findInvoiceIds } from '@ksef-pipeline/ledger/invoices/search';
import type { Criteria } from '@ksef-pipeline/ledger/invoices/search-paths';
import type { Sql } from '@ksef-pipeline/ledger/ledger';
import type { InvoiceRow } from '@ksef-pipeline/ledger/schema';
import { readSession } from '@ksef-pipeline/ledger/session-search';
import type { Outcome } from '../outcome/outcome.ts';
import { readOutcomes } from '../outcome/render.ts';
import type { Core } from '../setup.ts';
import { isoTime } from '../timing/iso-time.ts';
import { contextOf, cutPage, type InvoiceFilter, idOf, type PageRequest, pageOf, timeMs } from './filter.ts';

export type Reader = Pick<Core, 'ledger' | 'environment' | 'clock'>;

export interface ListedInvoice extends Outcome {
  account: string;
  context: string;
  issue_date: string | null;
  received_at: string;
  /** It failed, and has been neither replaced nor dismissed. */
  unresolved: boolean;
}

export interface InvoicePage {
  invoices: ListedInvoice[];
  /** The cursor of the next page; null on the last. */
  next: string | null;
}

/** No row has it. */
const NO_ID = -1;

/** Newest first, unless the order is `oldest`. */
export async function searchInvoices(
  core: Reader,
  filter: InvoiceFilter,
  page: PageRequest & { order?: 'newest' | 'oldest' | undefined } = {},
): Promise<InvoicePage> {
  const { limit, lastId } = pageOf(page);
  const criteria = await criteriaOf(core, filter);
  const order = page.order === 'oldest' ? 'asc' : 'desc';
  if (lastId !== undefined && order === 'asc') criteria.minId = Math.max(criteria.minId ?? 0, lastId + 1);
  if (lastId !== undefined && order === 'desc') criteria.maxId = Math.min(criteria.maxId ?? lastId, lastId - 1);
  const ids = await findInvoiceIds(core.ledger, criteria, { order, limit: limit + 1 });
  const { rows, next } = cutPage(ids, limit, (id) => id);
  return { invoices: await listInvoices(core, rows), next };
}

/** The ids of every match, oldest first. Invoices that arrive after it has begun are left out. */
export async function* matchingIds(core: Reader, filter: InvoiceFilter, sliceSize: number): AsyncGenerator<number[]> {
  const criteria = await criteriaOf(core, filter);
  criteria.maxId = Math.min(criteria.maxId ?? Number.MAX_SAFE_INTEGER, await lastId(core.ledger, 'invoices'));
  for (;;) {
    const ids = await findInvoiceIds(core.ledger, criteria, { order: 'asc', limit: sliceSize });
    if (ids.length > 0) yield ids;
    if (ids.length < sliceSize) return;
    criteria.minId = (ids.at(-1) ?? 0) + 1;
  }
}

export async function listInvoices(core: Reader, ids: number[]): Promise<ListedInvoice[]> {
  return (await readOutcomes(core, ids)).map(({ view, outcome }) => ({
    ...outcome,
    account: view.account,
    context: view.context,
    issue_date: view.issue_date,
    received_at: isoTime(view.id / 1000),
    unresolved: view.unresolved === 1,
  }));
}

/** The rows that hold these inputs' state and bodies, each once: for a twin, the first one with its bytes. */
export async function readBehindTwins(from: Sql, ids: number[]): Promise<InvoiceRow[]> {
  const inputs = await readInvoices(from, ids);
  if (inputs.every((input) => input.twin_of === null)) return inputs;
  return readInvoices(from, [...new Set(inputs.map((input) => input.twin_of ?? input.id))]);
}

async function criteriaOf({ ledger, clock }: Reader, filter: InvoiceFilter): Promise<Criteria> {
  const { ids, q, batch, seller, since, until } = filter;
  const idAt = (time: string, edge: 'since' | 'until'): number =>
    Math.min(timeMs(time, edge, clock.nowMs()) * 1000, Number.MAX_SAFE_INTEGER);
  return {
    ids: ids?.map((id) => idOf(id) ?? NO_ID),
    anyOf: q === undefined ? undefined : { text: q, id: idOf(q) ?? NO_ID },
    clientRef: filter.client_ref,
    invoiceNumber: filter.invoice_number,
    ksefNumber: filter.ksef_number,
    sessionId: batch === undefined ? undefined : ((await readSession(ledger, idOf(batch) ?? batch))?.id ?? NO_ID),
    statuses: filter.status,
    errorCode: filter.error_code,
    unresolved: filter.unresolved,
    owed: filter.owed,
    context: seller === undefined ? undefined : contextOf(seller),
    account: filter.account,
    issuedFrom: filter.issued_from,
    issuedTo: filter.issued_to,
    minId: since === undefined ? undefined : idAt(since, 'since'),
    maxId: until === undefined ? undefined : idAt(until, 'until') - 1,
  };
}
