import { sql } from 'kysely';
import type { Sql } from '../ledger.ts';

export async function core({ db, dialect }: Sql): Promise<void> {
  const { integer, bytes } = dialect.types;
  const statements = [
    `create table invoices (
      id ${integer} primary key, status text not null, twin_of ${integer},
      account text not null, channel text not null, client_ref text, source text, input_key text, input_digest text,
      received_at_ms ${integer} not null,
      context text not null, hash text not null, form text, seller_nip text, buyer_id text, kind text,
      invoice_number text, issue_date text, has_attachment integer not null default 0,
      corrects_numbers text, corrects_hash text,
      urgent integer not null default 0, offline integer not null default 0,
      offline_fallback integer not null default 0, certificate_url text,
      segment_id ${integer}, body_offset integer not null default 0, body_size integer not null default 0,
      claim text, ref_claim text, queue text, session_id ${integer}, attempts integer not null default 0,
      waits_for ${integer}, retry_at_ms ${integer},
      ksef_number text, accepted_at_ms ${integer}, invoicing_mode text, original_session text,
      error_code text, error text, settled_at_ms ${integer}, unresolved integer not null default 0)`,
    // No index on the hash: equal bytes have equal numbers, and numbers arrive in order while hashes scatter writes.
    'create unique index invoices_number on invoices (invoice_number, seller_nip, claim)',
    'create unique index invoices_ref on invoices (client_ref, seller_nip, ref_claim) where client_ref is not null',
    'create index invoices_digest on invoices (input_digest) where input_digest is not null',
    'create index invoices_queue on invoices (context, queue, urgent desc, id) where queue is not null',
    'create index invoices_session on invoices (session_id) where session_id is not null',
    'create index invoices_ksef_number on invoices (ksef_number) where ksef_number is not null',
    'create index invoices_twin on invoices (twin_of) where twin_of is not null',
    'create index invoices_waiting on invoices (waits_for) where waits_for is not null',
    'create index invoices_retry on invoices (context, retry_at_ms, id) where retry_at_ms is not null',
    'create index invoices_error on invoices (error_code, status, context) where error_code is not null',
    'create index invoices_unresolved on invoices (issue_date) where unresolved = 1',
    `create index invoices_owed on invoices (issue_date, unresolved, settled_at_ms, twin_of)
      where (settled_at_ms is null and twin_of is null or unresolved = 1)`,
    `create table segments (id ${integer} primary key, raw_size integer not null, bytes ${bytes} not null)`,
    `create table refused_inputs (invoice_id ${integer} primary key, value ${bytes} not null, headers text not null)`,
    `create table invoice_history (
      invoice_id ${integer} not null, at_ms ${integer} not null, status text not null, note text)`,
    'create index invoice_history_invoice on invoice_history (invoice_id)',
    `create table tallies (
      context text not null, status text not null, count ${integer} not null, primary key (context, status))`,
    `create table sessions (
      id ${integer} primary key, context text not null, lane text not null, form text not null,
      offline integer not null, state text not null, seal_reason text, queue text, reference text,
      invoice_count integer not null, raw_bytes ${integer} not null, package_bytes ${integer}, part_count integer,
      ksef_status integer, hold text, failure text,
      sealed_at_ms ${integer} not null, opened_at_ms ${integer}, closing_at_ms ${integer}, closed_at_ms ${integer},
      ended_at_ms ${integer}, revision integer not null)`,
    'create index sessions_live on sessions (context) where ended_at_ms is null',
    'create index sessions_reference on sessions (reference)',
    `create table upos (
      session_reference text not null, page integer not null, bytes ${bytes} not null,
      primary key (session_reference, page))`,
    `create table contexts (
      context text primary key, touched ${integer} not null default 0, urged ${integer} not null default 0,
      flush_through ${integer} not null default 0, paused integer not null default 0, hold text,
      outage_since_ms ${integer}, limits text, limits_at_ms ${integer})`,
    'create index contexts_touched on contexts (touched)',
    `create table calls (
      id text primary key, scope text not null, rate_group text not null, at_ms ${integer} not null)`,
    'create index calls_window on calls (scope, rate_group, at_ms)',
    `create table rate_blocks (
      scope text not null, rate_group text not null, until_ms ${integer} not null, primary key (scope, rate_group))`,
    `create table nodes (
      id text primary key, steady integer not null, duties text not null, expires_at_ms ${integer} not null)`,
    `create table leases (name text primary key, holder text, epoch ${integer} not null)`,
    `create table outbox (
      id ${integer} primary key, at_ms ${integer} not null, name text not null, account text, payload text not null)`,
    `create table outbox_cursors (name text primary key, position ${integer} not null)`,
  ];
  for (const statement of statements) await sql.raw(statement).execute(db);
}
