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

export type InvoiceStatus = (typeof STATUSES)[number];

export interface InvoiceError {
  code: string;
  message: string;
  details: Record<string, unknown> | null;
}

/** Holds that end by themselves, soon: nobody is told of them, and nobody stops waiting for them. */
export const RIVAL_PENDING = 'rival_pending';
export const DUPLICATE_CHECK = 'duplicate_check';

export function isFinal(status: InvoiceStatus | 'twin'): boolean {
  return status === 'accepted' || status === 'cancelled' || isFailure(status);
}

/** A failed invoice is still owed to KSeF. */
export function isFailure(status: InvoiceStatus | 'twin'): boolean {
  return status === 'invalid' || status === 'rejected' || status === 'conflict';
}

/** Whether producers are told that an invoice has come to this. */
export function isNews(status: InvoiceStatus | 'twin', errorCode: string | null | undefined): boolean {
  return isFinal(status) || (status === 'held' && errorCode !== RIVAL_PENDING && errorCode !== DUPLICATE_CHECK);
}

export function errorColumns({ code, message, details }: InvoiceError): { error_code: string; error: string } {
  return { error_code: code, error: JSON.stringify({ message, details }) };
}

export function errorOf(row: { error_code: string | null; error: string | null }): InvoiceError | null {
  return row.error_code === null ? null : { code: row.error_code, ...JSON.parse(row.error ?? '{}') };
}
