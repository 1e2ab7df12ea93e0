import type { InvoiceAction, ListedInvoice } from '../api/shapes.ts';

/** The actions worth a button. Whether one applies is for its dry run to say. */
export function actionsFor({ status, unresolved }: ListedInvoice): InvoiceAction[] {
  if (status === 'sending') return [];
  if (status === 'queued') return ['cancel'];
  if (status === 'held') return ['replay', 'release', 'cancel'];
  if (status === 'accepted') return ['republish'];
  return unresolved ? ['replay', 'dismiss', 'republish'] : ['replay', 'republish'];
}
