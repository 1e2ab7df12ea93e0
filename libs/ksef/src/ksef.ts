import type { CallOptions, CallResult } from './call.ts';

export type FormName = 'FA(3)' | 'FA(2)' | 'FA_RR(1)';

/** -1 in KSeF's answer becomes Infinity here. */
export interface RateLimit {
  perSecond: number;
  perMinute: number;
  perHour: number;
}

export interface SessionLimits {
  invoicesMax: number;
  bytesMax: number;
  bytesMaxWithAttachment: number;
}

export interface Limits {
  rates: Record<string, RateLimit>;
  batch: SessionLimits;
  online: SessionLimits;
}

export interface SessionKey {
  key: Buffer;
  iv: Buffer;
}

export interface Part {
  ordinal: number;
  /** Of the encrypted bytes, as is the hash. */
  size: number;
  hash: string;
  read(): AsyncIterable<Uint8Array>;
}

export interface Package {
  compression: 'tar.gz' | 'zip';
  key: SessionKey;
  /** Of the plain archive, as is the hash. */
  size: number;
  hash: string;
  parts: Part[];
  /** Removes whatever was spooled to disk. */
  dispose(): Promise<void>;
}

export interface UploadTarget {
  ordinal: number;
  method: string;
  url: string;
  headers: Record<string, string>;
}

export interface Status {
  code: number;
  description: string;
  details: string[];
}

export interface UpoLink {
  reference: string;
  url: string;
}

export interface SessionStatus extends Status {
  invoiceCount: number | null;
  successfulCount: number | null;
  failedCount: number | null;
  upoPages: UpoLink[];
}

export interface InvoiceStatus extends Status {
  hash: string;
  ksefNumber: string | null;
  acceptedAtMs: number | null;
  mode: 'online' | 'offline' | null;
  originalSession: string | null;
  originalKsefNumber: string | null;
}

export interface UpoEntry {
  hash: string;
  ksefNumber: string;
  acceptedAtMs: number;
  mode: 'online' | 'offline' | null;
}

export interface OnlineSession {
  reference: string;
  validUntilMs: number;
  key: SessionKey;
}

export interface OnlineInvoice {
  bytes: Uint8Array;
  hash: string;
  offline: boolean;
  correctsHash: string | null;
}

export interface InvoicePage {
  invoices: InvoiceStatus[];
  next: string | null;
}

/**
 * KSeF as one context sees it. Each method logs in when it must, takes its place in the budget and makes one try.
 * It tries again by itself only where the first try surely had no effect: once after a 401, and once after 21470.
 * A method rejects only when its signal aborts or the budget's store fails.
 */
export interface Ksef {
  /** Makes sure of a fresh access token, so that the next call need not wait for one. */
  logIn(options: CallOptions): Promise<CallResult<void>>;
  limits(options: CallOptions): Promise<CallResult<Limits>>;
  openBatch(
    batch: { form: FormName; offline: boolean; package: Package },
    options: CallOptions,
  ): Promise<CallResult<{ reference: string; uploads: UploadTarget[] }>>;
  /** Unmetered and safe to repeat. Any answer but 201 is `unknown`. */
  uploadPart(target: UploadTarget, part: Part, options: CallOptions): Promise<CallResult<void>>;
  closeBatch(reference: string, options: CallOptions): Promise<CallResult<void>>;
  openOnline(form: FormName, options: CallOptions): Promise<CallResult<OnlineSession>>;
  sendOnline(
    session: OnlineSession,
    invoice: OnlineInvoice,
    options: CallOptions,
  ): Promise<CallResult<{ reference: string }>>;
  closeOnline(reference: string, options: CallOptions): Promise<CallResult<void>>;
  sessionStatus(reference: string, options: CallOptions): Promise<CallResult<SessionStatus>>;
  invoiceStatus(session: string, invoice: string, options: CallOptions): Promise<CallResult<InvoiceStatus>>;
  /** One page of up to 1,000. */
  sessionInvoices(
    query: { session: string; failedOnly: boolean; next: string | null },
    options: CallOptions,
  ): Promise<CallResult<InvoicePage>>;
  /** By the unmetered link, checked against its hash; by the API's route when the link fails. */
  sessionUpo(session: string, page: UpoLink, options: CallOptions): Promise<CallResult<Buffer>>;
  invoiceUpo(session: string, ksefNumber: string, options: CallOptions): Promise<CallResult<Buffer>>;
  downloadInvoice(ksefNumber: string, options: CallOptions): Promise<CallResult<Buffer>>;
}
