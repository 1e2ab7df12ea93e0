import type { InvoiceStatus } from './invoices/status.ts';
import type { AccountTables } from './migrations/002-accounts.ts';
import type { ArchiveTables } from './migrations/003-archive.ts';
import type { OperatorTables } from './migrations/004-operators.ts';
import type { DownloadTables } from './migrations/005-downloads.ts';

type Flag = 0 | 1;
export type Lane = 'batch' | 'online';
export type SessionState = 'sealed' | 'opened' | 'closing' | 'processing' | 'settled' | 'abandoned';

/** One row for each distinct input. */
export interface InvoiceRow {
  /** Microseconds since 1970 at the least, so ids stay unique across a restored ledger. */
  id: number;
  /** `twin` marks further input of another row's bytes: it shows that row's state under its own `client_ref`. */
  status: InvoiceStatus | 'twin';
  twin_of: number | null;
  account: string;
  channel: 'kafka' | 'http' | 'file';
  client_ref: string | null;
  source: string | null;
  /** The Kafka key, in base64. */
  input_key: string | null;
  /** Finds a repeat of an input that took no claim. */
  input_digest: string | null;
  received_at_ms: number;

  /** Empty when an invalid input names none. */
  context: string;
  hash: string;
  form: string | null;
  seller_nip: string | null;
  buyer_id: string | null;
  kind: string | null;
  invoice_number: string | null;
  issue_date: string | null;
  has_attachment: Flag;
  /** JSON: the numbers that a correction names without their KSeF number. Cleared when an operator releases it. */
  corrects_numbers: string | null;
  corrects_hash: string | null;
  urgent: Flag;
  offline: Flag;
  offline_fallback: Flag;
  certificate_url: string | null;

  segment_id: number | null;
  body_offset: number;
  body_size: number;

  /**
   * Unique with the seller and the number. The kind, while this invoice owns KSeF's duplicate key, or has met another
   * tool's that does; its hash, when it stands only for its own bytes (FA_RR, or a failure that only `replay` reopens);
   * otherwise null.
   */
  claim: string | null;
  /** The account, while this input owns its `client_ref`. */
  ref_claim: string | null;
  /** Set only while `queued`: invoices of one queue may share a session. */
  queue: string | null;
  /** The session that carries it, or that gave its verdict. */
  session_id: number | null;
  attempts: number;
  /** The invoice whose end this held one awaits. */
  waits_for: number | null;
  /** When this held one is looked at again. */
  retry_at_ms: number | null;

  ksef_number: string | null;
  accepted_at_ms: number | null;
  invoicing_mode: 'online' | 'offline' | null;
  /** Where KSeF first took these bytes, if not in our session. */
  original_session: string | null;
  error_code: string | null;
  /** JSON: `{ message, details }`. */
  error: string | null;
  settled_at_ms: number | null;
  /** It failed, and has been neither replaced nor dismissed. */
  unresolved: Flag;
}

export interface SessionRow {
  id: number;
  context: string;
  lane: Lane;
  form: string;
  offline: Flag;
  state: SessionState;
  seal_reason: string | null;
  queue: string | null;
  reference: string | null;
  invoice_count: number;
  raw_bytes: number;
  package_bytes: number | null;
  part_count: number | null;
  ksef_status: number | null;
  /** JSON error: KSeF said something that we cannot act on, and its invoices show as held. */
  hold: string | null;
  /** Why it was abandoned. */
  failure: string | null;
  sealed_at_ms: number;
  opened_at_ms: number | null;
  closing_at_ms: number | null;
  closed_at_ms: number | null;
  ended_at_ms: number | null;
  /** Grows when a member's outcome changes after the session was settled. */
  revision: number;
}

export interface ContextRow {
  context: string;
  /** Grows, across all contexts, with every change to this row or its queue. */
  touched: number;
  /** Grows when the sender must look at once: an urgent invoice, a requeue, an operator. */
  urged: number;
  /** Invoices up to this id do not wait for the window. */
  flush_through: number;
  paused: Flag;
  /** JSON error: why nothing can be sent. Its queued invoices show as held. */
  hold: string | null;
  /** Since when KSeF has not answered. */
  outage_since_ms: number | null;
  /** JSON: KSeF's limits as last read. */
  limits: string | null;
  limits_at_ms: number | null;
}

export interface Schema extends OperatorTables, ArchiveTables, AccountTables, DownloadTables {
  meta: { name: string; value: string };
  invoices: InvoiceRow;
  /** Bodies of the invoices recorded together, concatenated and compressed: see `segment-codec.ts`. */
  segments: { id: number; raw_size: number; bytes: Uint8Array };
  refused_inputs: { invoice_id: number; value: Uint8Array; headers: string };
  /** Holds, requeues and failures. The routine steps are told by the invoice's and its session's times. */
  invoice_history: { invoice_id: number; at_ms: number; status: string; note: string | null };
  tallies: { context: string; status: InvoiceStatus; count: number };
  sessions: SessionRow;
  /** Gzipped. */
  upos: { session_reference: string; page: number; bytes: Uint8Array };
  contexts: ContextRow;
  /** The latest time at which each metered call can have reached KSeF. */
  calls: { id: string; scope: string; rate_group: string; at_ms: number };
  rate_blocks: { scope: string; rate_group: string; until_ms: number };
  nodes: { id: string; steady: Flag; duties: string; expires_at_ms: number };
  leases: { name: string; holder: string | null; epoch: number };
  outbox: { id: number; at_ms: number; name: string; account: string | null; payload: string };
  outbox_cursors: { name: string; position: number };
}
