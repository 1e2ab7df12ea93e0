import { DUPLICATE_CHECK } from '@ksef-pipeline/ledger/invoices/status';
import { CORRECTION_REFERENCE, ISSUED_TOO_EARLY } from '../intake/admission.ts';
import { ORIGINAL_UNREADABLE } from '../settle/duplicates.ts';

/** After one of these holds, KSeF may have the invoice. */
export const IN_DOUBT = [DUPLICATE_CHECK, ORIGINAL_UNREADABLE, 'unknown_status'];

export function mayBeRegistered(code: string | null): boolean {
  return IN_DOUBT.includes(code ?? '');
}

/** These guard against a mistake that cannot be withdrawn, so a plain replay does not lift them. */
export function isReleasable(code: string | null): boolean {
  return code === CORRECTION_REFERENCE || code === ISSUED_TOO_EARLY;
}
