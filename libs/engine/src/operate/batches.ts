import type { Lane, SessionRow, SessionState } from '@ksef-pipeline/ledger/schema';
import { countMembers, countUpoPages, findSessions, readSession } from '@ksef-pipeline/ledger/session-search';
import type { OutcomeError, Status } from '../outcome/outcome.ts';
import { isoTime } from '../timing/iso-time.ts';
import { BadRequest, contextOf, cutPage, idOf, type PageRequest, pageOf } from './filter.ts';
import type { Reader } from './search.ts';

export const BATCH_STATES: SessionState[] = ['sealed', 'opened', 'closing', 'processing', 'settled', 'abandoned'];

/** A KSeF session of either lane. */
export interface Batch {
  id: string;
  context: string;
  lane: Lane;
  form: string;
  offline: boolean;
  state: SessionState;
  seal_reason: string | null;
  session_reference: string | null;
  invoice_count: number;
  raw_bytes: number;
  package_bytes: number | null;
  part_count: number | null;
  ksef_status: number | null;
  hold: OutcomeError | null;
  /** Why it was abandoned. Its invoices went back to the queue. */
  failure: string | null;
  /** The states that it has reached, in order. */
  timeline: { state: SessionState; at: string }[];
}

export interface BatchDetail extends Batch {
  /** Of the invoices that it still carries, or gave their verdict. */
  invoices: Partial<Record<Status, number>>;
  /** How many pages of its UPO the ledger holds. */
  upo_pages: number;
}

/** Newest first. */
export async function listBatches(
  { ledger }: Reader,
  { seller, state }: { seller?: string | undefined; state?: string | undefined },
  page: PageRequest = {},
): Promise<{ batches: Batch[]; next: string | null }> {
  const { limit, lastId } = pageOf(page);
  const known = BATCH_STATES.find((name) => name === state);
  if (state !== undefined && !known) throw new BadRequest(`state: must be one of ${BATCH_STATES.join(', ')}`);
  const criteria = { context: seller && contextOf(seller), state: known, beforeId: lastId };
  const { rows, next } = cutPage(await findSessions(ledger, criteria, limit + 1), limit, (row) => row.id);
  return { batches: rows.map(batchOf), next };
}

/** By its id, or by KSeF's session reference. */
export async function readBatch({ ledger }: Reader, key: string): Promise<BatchDetail | undefined> {
  const session = await readSession(ledger, idOf(key) ?? key);
  if (!session) return undefined;
  const counts = await countMembers(ledger, session.id);
  return {
    ...batchOf(session),
    invoices: Object.fromEntries(counts.map(({ status, count }) => [status, count])),
    upo_pages: session.reference === null ? 0 : await countUpoPages(ledger, session.reference),
  };
}

export function batchOf(session: SessionRow): Batch {
  const times: [SessionState, number | null][] = [
    ['sealed', session.lane === 'batch' ? session.sealed_at_ms : null],
    ['opened', session.opened_at_ms],
    ['closing', session.closing_at_ms],
    ['processing', session.closed_at_ms],
    [session.state, session.ended_at_ms],
  ];
  return {
    id: String(session.id),
    context: session.context,
    lane: session.lane,
    form: session.form,
    offline: session.offline === 1,
    state: session.state,
    seal_reason: session.seal_reason,
    session_reference: session.reference,
    invoice_count: session.invoice_count,
    raw_bytes: session.raw_bytes,
    package_bytes: session.package_bytes,
    part_count: session.part_count,
    ksef_status: session.ksef_status,
    hold: session.hold === null ? null : JSON.parse(session.hold),
    failure: session.failure,
    timeline: times.flatMap(([state, atMs]) => (atMs === null ? [] : { state, at: isoTime(atMs) })),
  };
}
