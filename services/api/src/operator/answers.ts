import type { ActionReport } from '@ksef-pipeline/engine/operate/actions';
import type { InvoiceFilter } from '@ksef-pipeline/engine/operate/filter';
import type { Overview } from '@ksef-pipeline/engine/operate/overview';
import type { SellerStatus } from '@ksef-pipeline/engine/status';

export interface OperatorSeller extends SellerStatus {
  /** The first that applies. `stopped` is any hold but an operator's pause. */
  state: 'stopped' | 'paused' | 'no_answer' | 'active';
}

/** `sellers` holds only the first few, so that it stays small enough to ask for every few seconds. */
export interface OperatorOverview extends Overview {
  at: string;
  environment: string;
  /** The name of the key that asked. */
  operator: string;
  seller_count: number;
  sellers: OperatorSeller[];
  last_15_minutes: { received: number; accepted: number; failed: number };
}

export interface InvoiceActionAnswer extends ActionReport {
  /** False if the node began to shut down first. Asking again does the rest. */
  complete: boolean;
  /** The filter, closed to invoices that arrive after this request: send it to do what a dry run has shown. */
  filter: InvoiceFilter;
}
