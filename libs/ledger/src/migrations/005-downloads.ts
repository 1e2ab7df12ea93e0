import { sql } from 'kysely';
import type { Sql } from '../ledger.ts';

/** An invoice that KSeF holds for a context. One between two of our contexts has a row for each. */
export interface DownloadRow {
  /** Counts up by one, so that a search can go through the table in even slices. */
  id: number;
  context: string;
  ksef_number: string;
  /** A bit for each role in which the context is on the invoice. */
  roles: number;
  hash: string;
  invoice_number: string;
  issue_date: string;
  /** When it got its KSeF number. */
  received_at_ms: number;
  stored_at_ms: number;
  listed_at_ms: number;
  seller_nip: string;
  seller_name: string | null;
  buyer_id: string | null;
  buyer_name: string | null;
  /** Both names in lower case, since the databases fold Polish letters differently. */
  names: string;
  net_amount: string;
  vat_amount: string;
  gross_amount: string;
  currency: string;
  invoicing_mode: 'online' | 'offline' | null;
  form: string;
  kind: string;
  self_billed: 0 | 1;
  has_attachment: 0 | 1;
  /** The archive's object that holds the XML. Null while KSeF has listed the invoice and not given it. */
  bundle: string | null;
  /** Set only while the XML is owed: when to ask for it next. */
  retry_at_ms: number | null;
}

export interface CheckpointRow {
  context: string;
  role: string;
  /** Every invoice that KSeF stored from `since_ms` until before `through_ms` has its row. */
  since_ms: number;
  through_ms: number;
  /** When the schedule last began a run. */
  ran_at_ms: number | null;
  /** When a run last reached KSeF's high-water mark. Null until the backfill is done. */
  caught_up_at_ms: number | null;
  error: string | null;
}

/** A context's latest comparison with KSeF that ran to its end. */
export interface ReconciliationRow {
  context: string;
  ended_at_ms: number;
  /** JSON. */
  summary: string;
}

export interface DownloadTables {
  downloads: DownloadRow;
  sync_checkpoints: CheckpointRow;
  reconciliations: ReconciliationRow;
}

export async function downloads({ db, dialect }: Sql): Promise<void> {
  const { integer } = dialect.types;
  const statements = [
    `create table downloads (
      id ${integer} primary key, context text not null, ksef_number text not null, roles integer not null,
      hash text not null, invoice_number text not null, issue_date text not null,
      received_at_ms ${integer} not null, stored_at_ms ${integer} not null, listed_at_ms ${integer} not null,
      seller_nip text not null, seller_name text, buyer_id text, buyer_name text, names text not null,
      net_amount text not null, vat_amount text not null, gross_amount text not null, currency text not null,
      invoicing_mode text, form text not null, kind text not null,
      self_billed integer not null, has_attachment integer not null, bundle text, retry_at_ms ${integer})`,
    'create unique index downloads_ksef_number on downloads (ksef_number, context)',
    'create index downloads_invoice_number on downloads (invoice_number)',
    'create index downloads_owed on downloads (context, retry_at_ms) where retry_at_ms is not null',
    `create table sync_checkpoints (
      context text not null, role text not null, since_ms ${integer} not null, through_ms ${integer} not null,
      ran_at_ms ${integer}, caught_up_at_ms ${integer}, error text, primary key (context, role))`,
    `create table reconciliations (context text primary key, ended_at_ms ${integer} not null, summary text not null)`,
  ];
  for (const statement of statements) await sql.raw(statement).execute(db);
}
