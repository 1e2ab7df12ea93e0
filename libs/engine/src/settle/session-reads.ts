import type { CallOptions, CallResult } from '@ksef-pipeline/ksef/call';
import type { InvoiceStatus, SessionStatus, UpoEntry } from '@ksef-pipeline/ksef/ksef';
import { keepUpo } from '@ksef-pipeline/ledger/upos';
import type { Sender } from '../send/sender.ts';

/** How a call is made: with patience for our own sessions, and once for someone else's. */
export type Ask = <T>(call: (options: CallOptions) => Promise<CallResult<T>>) => Promise<CallResult<T>>;

const LIST_PAGES_MAX = 2000;

/** Reads and keeps the session's UPO. Undefined while any page of it is missing or is not this session's. */
export async function fetchUpo(
  sender: Sender,
  ask: Ask,
  reference: string,
  status: SessionStatus,
): Promise<UpoEntry[] | undefined> {
  if (status.upoPages.length === 0) return undefined;
  const entries: UpoEntry[][] = [];
  for (const [index, link] of status.upoPages.entries()) {
    const result = await ask((options) => sender.ksef.sessionUpo(reference, link, options));
    await sender.core.rightOfWay.yield();
    const upo = result.kind === 'done' ? await sender.core.tasks.readUpo(result.value) : undefined;
    if (upo?.session !== reference) return undefined;
    await sender.core.rightOfWay.yield();
    await sender.write((tx) => keepUpo(tx, { session_reference: reference, page: index + 1, bytes: upo.gzipped }));
    entries.push(upo.entries);
  }
  return entries.flat();
}

/** As much of the session's list as KSeF gives. Lists lag, so absence from it proves nothing. */
export async function fetchList(
  sender: Sender,
  ask: Ask,
  session: string,
  failedOnly: boolean,
): Promise<InvoiceStatus[]> {
  const pages: InvoiceStatus[][] = [];
  for (let next: string | null = null; pages.length === 0 || (next !== null && pages.length < LIST_PAGES_MAX); ) {
    const query: Parameters<Sender['ksef']['sessionInvoices']>[0] = { session, failedOnly, next };
    const result = await ask((options) => sender.ksef.sessionInvoices(query, options));
    if (result.kind !== 'done') break;
    pages.push(result.value.invoices);
    next = result.value.next;
  }
  return pages.flat();
}
