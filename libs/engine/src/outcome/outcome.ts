export const STATUSES = [
  'queued',
  'sending',
  'held',
  'accepted',
  'invalid',
  'rejected',
  'conflict',
  'cancelled',
] as const;

export type Status = (typeof STATUSES)[number];

export interface OutcomeError {
  code: string;
  message: string;
  details: Record<string, unknown> | null;
}

/** What became of one input, as users see it. Times are ISO 8601. */
export interface Outcome {
  id: string;
  client_ref: string | null;
  source: string | null;
  status: Status;
  seller_nip: string | null;
  invoice_number: string | null;
  hash: string;
  ksef_number: string | null;
  accepted_at: string | null;
  lane: 'batch' | 'online' | null;
  invoicing_mode: 'online' | 'offline' | null;
  session_reference: string | null;
  verification_url: string | null;
  certificate_url: string | null;
  deadline: string | null;
  error: OutcomeError | null;
}

export function isFinal(status: Status): boolean {
  return status !== 'queued' && status !== 'sending' && status !== 'held';
}
