import type { CallOptions, CallResult } from './call.ts';
import type { SessionKey, Status } from './ksef.ts';

/** Our part in an invoice. */
export type Role = 'seller' | 'buyer' | 'third_party' | 'authorized';

/** Results come oldest first by the chosen date. KSeF refuses a range of more than 100 days. */
export interface InvoiceQuery {
  role: Role;
  /** With `stored`, KSeF stops at its high-water mark, below which nothing more will appear. */
  by: 'stored' | 'received' | 'issued';
  fromMs: number;
  /** Null is now. */
  toMs: number | null;
  ksefNumber?: string;
}

/** KSeF's times are finer than a millisecond and are rounded down, so a query from one of them repeats and never skips. */
export interface InvoiceMetadata {
  ksefNumber: string;
  hash: string;
  invoiceNumber: string;
  /** YYYY-MM-DD. */
  issueDate: string;
  /** When it reached KSeF. */
  receivedAtMs: number;
  /** When it got its number, which in law is when the buyer received it. */
  acceptedAtMs: number;
  storedAtMs: number;
  sellerNip: string;
  sellerName: string | null;
  buyerId: string | null;
  buyerName: string | null;
  netAmount: number;
  vatAmount: number;
  grossAmount: number;
  currency: string;
  mode: 'online' | 'offline' | null;
  /** KSeF's system code, such as `FA (3)`. */
  form: string;
  /** KSeF's word, such as `Vat` or `KorZal`. */
  invoiceType: string;
  isSelfInvoicing: boolean;
  hasAttachment: boolean;
}

export interface MetadataPage {
  invoices: InvoiceMetadata[];
  hasMore: boolean;
  /** The query's 10,000 results are spent: go on from the last invoice's date, at page 0. */
  isTruncated: boolean;
  highWaterMs: number | null;
}

/** Without its key an export cannot be read, so one that a crash interrupted is started again. */
export interface StartedExport {
  reference: string;
  key: SessionKey;
  metadataOnly: boolean;
}

export interface ExportPart {
  ordinal: number;
  method: string;
  /** Signed and short-lived; each reading of the status gives a new one. */
  url: string;
  /** Of the encrypted bytes, as is the hash. */
  size: number;
  hash: string;
}

export interface ExportPackage {
  invoiceCount: number;
  parts: ExportPart[];
  isTruncated: boolean;
  /** The last invoice's date, of the kind queried. Only a truncated export has it. */
  lastMs: number | null;
  highWaterMs: number | null;
}

/** 100 is running, 200 ready, 210 expired, 420 a range that starts past the high-water mark; 415, 500 and 550 failed. */
export interface ExportStatus extends Status {
  package: ExportPackage | null;
}

export interface ExportOptions {
  signal: AbortSignal;
  spoolDir: string;
  /** The default is 10 GB. */
  inflatedBytesMax?: number;
}

export interface ExportContents {
  metadata: InvoiceMetadata[];
  /** Listed, yet absent or not matching its hash. `invoices` leaves these out: download them one by one. */
  missing: InvoiceMetadata[];
  /** One at a time, in the archive's order. Throws only when the signal aborts or the disk fails. */
  invoices(): AsyncIterable<{ metadata: InvoiceMetadata; bytes: Buffer }>;
  /** Removes whatever was spooled to disk. */
  dispose(): Promise<void>;
}

/** The download side, on the same terms as `Ksef`. It needs the `InvoiceRead` permission. */
export interface KsefDownloads {
  /** One page of up to 250, counted from 0. Refused with 21183 when the range starts past the high-water mark. */
  queryMetadata(query: InvoiceQuery & { page: number }, options: CallOptions): Promise<CallResult<MetadataPage>>;
  /** Refused with 21182 while ten exports are running. */
  startExport(
    query: InvoiceQuery & { metadataOnly: boolean },
    options: CallOptions,
  ): Promise<CallResult<StartedExport>>;
  exportStatus(reference: string, options: CallOptions): Promise<CallResult<ExportStatus>>;
  /** Unmetered and safe to repeat. Downloads the parts and checks the whole archive before it gives anything. */
  readExport(started: StartedExport, ready: ExportPackage, options: ExportOptions): Promise<CallResult<ExportContents>>;
}
