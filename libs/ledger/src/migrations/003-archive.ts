import { type RawBuilder, sql } from 'kysely';
import type { Sql } from '../ledger.ts';

/** A file of the archive that is current: those of a session's earlier revisions are not listed. */
export interface ArchiveFileRow {
  key: string;
  context: string;
  /** The date in its key. */
  day: string;
  /** Null for a file of inputs that were never sent. */
  session_id: number | null;
  size: number;
  /** How many invoices' XML it holds. */
  bodies: number;
  /** JSON: where its invoices lie, as `[first id, offset, size]` for each block in the order of ids. */
  blocks: string;
}

export interface ArchiveTables {
  archive_files: ArchiveFileRow;
  /** Where each gzipped page lies. An original's UPO is in the file of every session that had a duplicate of it. */
  archived_upos: { session_reference: string; page: number; key: string; byte_offset: number; size: number };
}

/** Spelled once, since SQLite uses a partial index only for a query that repeats its condition. */
export const UNARCHIVED_SESSION = 'ended_at_ms is not null and archived_revision < revision';
/** The assignments that make a new revision. The archive is behind since the first one that it lacks. */
export const revised = (nowMs: number): RawBuilder<unknown> => sql`revision = revision + 1,
  revised_at_ms = case when archived_revision < revision then revised_at_ms else ${nowMs} end`;
export const UNPRUNED_SESSION = 'pruned_revision < archived_revision';
export const UNSENT_INPUT = "(twin_of is not null or status = 'cancelled')";

/** The columns added to the core's tables are known only to the queries in the `archive` folder. */
export async function archive({ db, dialect }: Sql): Promise<void> {
  const { integer } = dialect.types;
  const statements = [
    `create table archive_files (
      key text primary key, context text not null, day text not null, session_id ${integer},
      size integer not null, bodies integer not null default 0, blocks text not null)`,
    'create index archive_files_session on archive_files (session_id)',
    `create table archived_upos (
      session_reference text not null, page integer not null, key text not null,
      byte_offset integer not null, size integer not null, primary key (session_reference, key, page))`,
    'create index archived_upos_key on archived_upos (key)',
    'alter table sessions add column archived_revision integer not null default 0',
    'alter table sessions add column pruned_revision integer not null default 0',
    `alter table sessions add column revised_at_ms ${integer}`,
    'alter table sessions add column purged integer not null default 0',
    `create index sessions_unarchived on sessions (id) where ${UNARCHIVED_SESSION}`,
    `create index sessions_unpruned on sessions (id) where ${UNPRUNED_SESSION}`,
    'alter table invoices add column archived integer not null default 0',
    `create index invoices_unarchived on invoices (id) where archived = 0 and ${UNSENT_INPUT}`,
    'create index invoices_segment on invoices (segment_id) where segment_id is not null',
  ];
  for (const statement of statements) await sql.raw(statement).execute(db);
}
