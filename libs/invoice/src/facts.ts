export type Form = 'FA(3)' | 'FA(2)' | 'FA_RR(1)';

/** What the pipeline needs to know of an invoice, taken from its one parse. */
export interface InvoiceFacts {
  form: Form;
  sellerNip: string;
  buyerNip: string | null;
  /** The buyer's NIP, EU VAT number or foreign id; null for a consumer. */
  buyerId: string | null;
  /** Whose credentials send it by default: the seller's NIP, or the buyer's for self-billing and FA_RR. */
  issuerNip: string;
  /** `RodzajFaktury`. */
  kind: string;
  /** With white space collapsed, as in `xsd:token`. */
  number: string;
  /** YYYY-MM-DD. */
  issueDate: string;
  hasAttachment: boolean;
  /** Numbers of the invoices that this one corrects without giving their KSeF number. */
  correctsUnreferenced: string[];
}

type DefectCode =
  | 'not_xml'
  | 'encoding'
  | 'doctype'
  | 'processing_instruction'
  | 'forbidden_character'
  | 'unknown_form'
  | 'schema'
  | 'nip_checksum'
  | 'issue_date_future'
  | 'too_large';

export interface Defect {
  code: DefectCode;
  /** Says what to change, with the line where there is one. */
  message: string;
  details: { line?: number; [name: string]: unknown } | null;
}

export interface InspectionRules {
  /** The date in Warsaw, YYYY-MM-DD. */
  today: string;
  /** A QR code may already carry the hash of an offline invoice, so nothing may be trimmed from it. */
  offline: boolean;
  /** Production takes no FA(2). */
  production: boolean;
  bytesMax: number;
  bytesMaxWithAttachment: number;
}

/** `bytes` are what is sent and stored, and `hash` is their SHA-256 in base64. */
export type Inspection = { bytes: Uint8Array; hash: string } & (
  | { kind: 'valid'; facts: InvoiceFacts }
  | { kind: 'invalid'; defect: Defect; facts: Partial<InvoiceFacts> }
);
