import type { Session } from '../sessions/session.ts';
import type { Status } from '../statuses.ts';
import { warsawDay } from '../time.ts';
import type { KeyFacts } from './key-facts.ts';

/** What the invoices of one batch, or of one online send, have in common. */
export interface Delivery {
  session: Session;
  /** When the batch was opened, or the online invoice sent. */
  receivedAtMs: number;
  decidedAtMs: number;
  /** Until then its invoices are missing from the session's lists. */
  listedAtMs: number;
  isDeclaredOffline: boolean;
  correctsHash?: string;
}

/** One file as KSeF received it. Kept small: a simulator may hold millions. */
export interface Invoice {
  delivery: Delivery;
  ordinal: number;
  fileName: string | undefined;
  hash: string;
  body: Buffer | undefined;
  facts: KeyFacts | undefined;
  /** Found on arrival, and made known with the verdict. */
  defect: Status | undefined;
  status: Status;
  /** Its place in the registry, or -1. */
  serial: number;
  storedAtUs: number;
}

export interface StoredInvoice extends Invoice {
  facts: KeyFacts;
}

export function isStored(invoice: Invoice): invoice is StoredInvoice {
  return invoice.serial >= 0;
}

export function hasFailed(invoice: Invoice): boolean {
  return invoice.status.code > 200;
}

export function modeOf({ delivery, facts }: Invoice): 'Online' | 'Offline' {
  const isLate = facts !== undefined && facts.issueDate < warsawDay(delivery.receivedAtMs);
  return delivery.isDeclaredOffline || isLate ? 'Offline' : 'Online';
}

export function newDelivery(session: Session, receivedAtMs: number, isDeclaredOffline: boolean): Delivery {
  return { session, receivedAtMs, decidedAtMs: 0, listedAtMs: 0, isDeclaredOffline };
}
