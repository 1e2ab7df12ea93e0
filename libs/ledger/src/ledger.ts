import type { Kysely, RawBuilder } from 'kysely';
import type { Schema } from './schema.ts';

export type Cell = string | number | null;

/** `cells` has one for each row. */
export interface Column {
  name: string;
  type: 'integer' | 'text';
  cells: Cell[];
}

/** All that differs between the databases. Every query outside their folders runs on both. */
export interface Dialect {
  /** Column types for migrations. An integer has 64 bits. */
  types: { integer: 'integer' | 'bigint'; bytes: 'blob' | 'bytea' };
  /** A `select` that yields the rows of these columns, in order, from a fixed number of parameters. */
  rows(columns: Column[]): RawBuilder<unknown>;
  hasTable(db: Kysely<Schema>, name: string): Promise<boolean>;
}

export interface Sql {
  db: Kysely<Schema>;
  dialect: Dialect;
}

/** `contexts`: a context's row or queue changed. `outbox`: it grew. `nodes`: a node or a lease changed. */
export type Topic = 'contexts' | 'outbox' | 'nodes';
export const TOPICS: Topic[] = ['contexts', 'outbox', 'nodes'];

export interface Tx extends Sql {
  /** The database's clock when the transaction began. */
  nowMs: number;
  /** Added to a time on this process's clock, it gives that time on the database's, or a little later. */
  clockOffsetMs: number;
  /** Tells every process on this ledger, once the transaction has committed. */
  signal(topic: Topic): void;
}

/** Tells at once that a node's process has died, where the database can know that. */
export interface Presence {
  enter(nodeId: string): void;
  isGone(nodeId: string): boolean;
}

export interface Ledger extends Sql {
  /**
   * Runs one durable transaction. Only one runs at a time across all processes, so what it reads stays true until
   * it commits, and ids grow in commit order. Do nothing slow inside, and use `tx`, never the ledger.
   */
  write<T>(work: (tx: Tx) => Promise<T>): Promise<T>;
  /** A listener may be called when nothing changed. Returns the way to stop listening. */
  listen(topic: Topic, listener: () => void): () => void;
  presence?: Presence;
  /** Free space where the ledger lives, if this process can know it. */
  freeBytes(): Promise<number | undefined>;
  close(): Promise<void>;
}

export interface LedgerClock {
  nowMs(): number;
  sleep(ms: number, signal?: AbortSignal): Promise<void>;
}

/** The ledger cannot be used as it is set up; the message gives the remedy. */
export class LedgerUnusable extends Error {}
