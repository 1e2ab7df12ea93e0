import { sql } from 'kysely';
import { listOf } from '../bulk.ts';
import { DUPLICATE_CHECK } from '../invoices/status.ts';
import { TallyChanges } from '../invoices/tallies.ts';
import type { Sql, Tx } from '../ledger.ts';
import { revised } from '../migrations/003-archive.ts';
import type { InvoiceRow } from '../schema.ts';
import { markInputs } from './due.ts';

export interface PurgeScope {
  /** A date in Warsaw, and its first instant. */
  before: string;
  beforeMs: number;
  context?: string | undefined;
}

export type PurgeCandidate = Pick<InvoiceRow, 'id' | 'context' | 'status' | 'claim' | 'session_id'> & {
  /** `later`: it ended on or after the date. `owed`: it is waiting, or failed and unresolved. */
  verdict: 'purge' | 'purged' | 'later' | 'owed';
};

/** KSeF's words may quote the invoice. A conflict's error stays: it says who has the number. */
const PURGED_ERROR = JSON.stringify({ message: "KSeF's reason has been purged.", details: null });

/** The next inputs in the order of arrival, of any context, up to the date. A twin goes by its invoice's state. */
export async function readCandidates(
  { db }: Sql,
  beforeMs: number,
  afterId: number,
  limit: number,
): Promise<PurgeCandidate[]> {
  const { rows } = await sql<PurgeCandidate>`
    select input.id, input.context, input.status, input.claim, input.session_id, case
      when input.body_size = 0 and input.segment_id is null and input.source is null then 'purged'
      when invoice.settled_at_ms is null or invoice.unresolved = 1 then 'owed'
      when invoice.session_id is null and invoice.settled_at_ms < ${beforeMs} then 'purge'
      when sessions.ended_at_ms < ${beforeMs} then 'purge'
      else 'later' end as verdict
    from invoices as input
    left join invoices as invoice on invoice.id = coalesce(input.twin_of, input.id)
    left join sessions on sessions.id = invoice.session_id
    where input.id > ${afterId} and input.id < ${beforeMs * 1000} order by input.id limit ${limit}`.execute(db);
  return rows;
}

/** An input that holds a claim, is a twin or was cancelled keeps what identifies it; any other leaves altogether. */
export async function purgeInputs(tx: Tx, inputs: PurgeCandidate[]): Promise<void> {
  if (inputs.length === 0) return;
  const all = listOf(tx, inputs.map(idOf));
  await sql`delete from invoice_history where invoice_id in ${all}`.execute(tx.db);
  await sql`delete from refused_inputs where invoice_id in ${all}`.execute(tx.db);
  await deleteInputs(
    tx,
    inputs.filter((input) => input.claim === null && !isUnsent(input)),
  );
  await sql`update invoices set segment_id = null, body_offset = 0, body_size = 0, source = null, input_key = null,
    buyer_id = null, certificate_url = null, corrects_numbers = null,
    error = case when status = 'rejected' then ${PURGED_ERROR} else error end where id in ${all}`.execute(tx.db);
  await sql`update sessions set purged = 1
    where id in (select session_id from invoices where id in ${all})`.execute(tx.db);
}

async function deleteInputs(tx: Tx, inputs: PurgeCandidate[]): Promise<void> {
  if (inputs.length === 0) return;
  const ids = listOf(tx, inputs.map(idOf));
  await tx.db.deleteFrom('invoices').where('twin_of', 'in', ids).execute();
  await tx.db.deleteFrom('invoices').where('id', 'in', ids).execute();
  const tallies = new TallyChanges();
  for (const { context, status } of inputs) tallies.add(context, status, -1);
  await tallies.store(tx);
}

/** Twins and cancelled invoices are archived anew, so that the files which held them can go. */
export function rearchiveInputs(tx: Tx, inputs: PurgeCandidate[]): Promise<void> {
  return markInputs(tx, inputs.filter(isUnsent).map(idOf), 0);
}

export async function forgetInputFiles({ db }: Tx, { before, context }: PurgeScope): Promise<void> {
  const files = db.deleteFrom('archive_files').where('session_id', 'is', null).where('day', '<', before);
  await (context === undefined ? files : files.where('context', '=', context)).execute();
}

/**
 * Old sessions whose files may hold more than their members do: an invoice that is replayed leaves its session, and
 * its copy there must go too.
 */
export async function readStaleSessions({ db }: Sql, { beforeMs, context }: PurgeScope): Promise<number[]> {
  const { rows } = await sql<{ id: number }>`select id from sessions
    where ended_at_ms < ${beforeMs} and reference is not null
    and ${context === undefined ? sql`true` : sql`context = ${context}`} and (purged = 0 or id in (
      select session_id from archive_files as files where bodies > 0 group by session_id
      having sum(bodies) > (select count(*) from invoices where invoices.session_id = files.session_id and body_size > 0)
    ))`.execute(db);
  return rows.map(({ id }) => id);
}

export async function markSessionsPurging(tx: Tx, ids: number[]): Promise<void> {
  await sql`update sessions set purged = 1 where id in ${listOf(tx, ids)}`.execute(tx.db);
}

/** Only now are they due for the archive, which so never gets a revision that is purged by half. */
export async function reviseSessionsPurged({ db, nowMs }: Tx): Promise<void> {
  await sql`update sessions set purged = 2, ${revised(nowMs)} where purged = 1`.execute(db);
}

/** UPOs of purged sessions, and those read from other programs' sessions, which no kept invoice has for its proof. */
export async function readUnneededUpos({ db }: Sql): Promise<string[]> {
  const { rows } = await sql<{ reference: string }>`select distinct session_reference as reference from upos
    where session_reference not in (select reference from sessions where purged = 0 and reference is not null)
    and session_reference not in (
      select original_session from invoices where original_session is not null and body_size > 0)
    and (session_reference in (select reference from sessions)
      or not exists (select 1 from invoices where error_code = ${DUPLICATE_CHECK}))`.execute(db);
  return rows.map(({ reference }) => reference);
}

export async function deleteUpo({ db }: Tx, reference: string): Promise<void> {
  await db.deleteFrom('upos').where('session_reference', '=', reference).execute();
}

export function isUnsent({ status }: PurgeCandidate): boolean {
  return status === 'twin' || status === 'cancelled';
}

function idOf({ id }: PurgeCandidate): number {
  return id;
}

interface NamedSession {
  id: number;
  reference: string;
  is_purged: 0 | 1;
}

/** `is_purged` is 1 only once the archive has the purged revision. */
export async function readSessionsByReference(from: Sql, references: string[]): Promise<Map<string, NamedSession>> {
  const { rows } = await sql<NamedSession>`select id, reference,
    case when purged = 2 and archived_revision = revision then 1 else 0 end as is_purged
    from sessions where reference in ${listOf(from, references)}`.execute(from.db);
  return new Map(rows.map((row) => [row.reference, row]));
}
