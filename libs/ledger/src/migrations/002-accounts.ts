import { sql } from 'kysely';
import type { Sql } from '../ledger.ts';

export interface KeyRow {
  id: string;
  name: string;
  /** SHA-256 of the key, which is never stored. */
  hash: string;
  account: string;
  /** Between commas. */
  scopes: string;
  mode: 'live' | 'test';
  created_at_ms: number;
  revoked_at_ms: number | null;
}

/** A request that came with an `Idempotency-Key`; its answer is null until there is one. */
export interface AnswerRow {
  id: string;
  fingerprint: string;
  status: number | null;
  body: string | null;
  expires_at_ms: number;
}

export interface SandboxRow {
  id: number;
  account: string;
  status: string;
  client_ref: string | null;
  seller_nip: string | null;
  kind: string | null;
  invoice_number: string | null;
  ksef_number: string | null;
  error_code: string | null;
  hash: string;
  /** JSON. */
  outcome: string;
  body_base64: string;
  expires_at_ms: number;
}

export interface DeliveryRow {
  /** The message's id and the webhook's name; sorts by age. */
  id: string;
  webhook: string;
  type: string;
  payload: string;
  state: 'pending' | 'delivered' | 'failed';
  attempts: number;
  last_result: string | null;
  queued_at_ms: number;
  /** Set while pending. */
  due_at_ms: number | null;
  /** Set once finished. */
  expires_at_ms: number | null;
}

export interface AccountTables {
  api_keys: KeyRow;
  login_failures: { id: string; address: string; expires_at_ms: number };
  /** The requests that one node had from one key in a recent second. */
  key_demand: { id: string; node: string; key_id: string; requests: number; expires_at_ms: number };
  http_answers: AnswerRow;
  /** The id names what is counted and the period. */
  quota_counts: { id: string; count: number; expires_at_ms: number };
  /** `times` is JSON: when this buyer's recent invoices were let in, oldest first. */
  buyer_windows: { id: string; times: string; expires_at_ms: number };
  sandbox_invoices: SandboxRow;
  webhook_deliveries: DeliveryRow;
}

export async function accounts({ db, dialect }: Sql): Promise<void> {
  const { integer } = dialect.types;
  const expiring = (table: string, columns: string): string[] => [
    `create table ${table} (${columns}, expires_at_ms ${integer})`,
    `create index ${table}_expiry on ${table} (expires_at_ms) where expires_at_ms is not null`,
  ];
  const statements = [
    `create table api_keys (
      id text primary key, name text not null, hash text not null unique, account text not null, scopes text not null,
      mode text not null, created_at_ms ${integer} not null, revoked_at_ms ${integer})`,
    ...expiring('login_failures', 'id text primary key, address text not null'),
    'create index login_failures_address on login_failures (address, expires_at_ms)',
    ...expiring(
      'key_demand',
      'id text primary key, node text not null, key_id text not null, requests integer not null',
    ),
    ...expiring('http_answers', 'id text primary key, fingerprint text not null, status integer, body text'),
    ...expiring('quota_counts', `id text primary key, count ${integer} not null`),
    ...expiring('buyer_windows', 'id text primary key, times text not null'),
    ...expiring(
      'sandbox_invoices',
      `id ${integer} primary key, account text not null, status text not null, client_ref text, seller_nip text,
      kind text, invoice_number text, ksef_number text, error_code text, hash text not null,
      outcome text not null, body_base64 text not null`,
    ),
    'create index sandbox_invoices_account on sandbox_invoices (account, id)',
    'create index sandbox_invoices_hash on sandbox_invoices (hash)',
    'create index sandbox_invoices_number on sandbox_invoices (invoice_number)',
    'create index sandbox_invoices_ref on sandbox_invoices (client_ref)',
    ...expiring(
      'webhook_deliveries',
      `id text primary key, webhook text not null, type text not null, payload text not null, state text not null,
      attempts integer not null, last_result text, queued_at_ms ${integer} not null, due_at_ms ${integer}`,
    ),
    'create index webhook_deliveries_due on webhook_deliveries (webhook, due_at_ms, id) where due_at_ms is not null',
    'create index webhook_deliveries_state on webhook_deliveries (state, id)',
  ];
  for (const statement of statements) await sql.raw(statement).execute(db);
}
