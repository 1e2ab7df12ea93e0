import type { FaultName } from '../faults/catalogue.ts';
import { hasFailed, type Invoice, modeOf, type StoredInvoice } from '../invoices/invoice.ts';
import type { Throttled } from '../limits/rate-limiter.ts';
import type { LimitGroup } from '../limits/rate-limits.ts';
import type { Lane, Session } from '../sessions/session.ts';
import type { World } from '../world.ts';

interface ReceivedInvoice {
  context: string;
  hash: string;
  invoiceNumber: string | undefined;
  session: string;
  lane: Lane;
  mode: 'online' | 'offline';
  decidedAtMs: number;
}

export interface AcceptedInvoice extends ReceivedInvoice {
  sellerNip: string;
  ksefNumber: string;
  isPlanted: boolean;
}

export interface FailedInvoice extends ReceivedInvoice {
  code: number;
  details: string[];
  originalKsefNumber: string | undefined;
}

export interface SessionRecord {
  reference: string;
  context: string;
  lane: Lane;
  form: string;
  code: number;
  details: string[];
  openedAtMs: number;
  closedAtMs: number | undefined;
  invoiceCount: number;
  acceptedCount: number;
  failedCount: number;
  isPlanted: boolean;
}

export interface Summary {
  accepted: number;
  failed: number;
  sessions: number;
  logins: number;
  /** Invoices that were answered 440, those of the fault `duplicate_other_invoice` aside. */
  duplicatesReceived: Record<Lane, number>;
  throttled: Throttled;
  /** Metered arrivals, the throttled ones included. */
  calls: Partial<Record<LimitGroup, number>>;
  faultsFired: Partial<Record<FaultName, number>>;
}

function received(invoice: Invoice): ReceivedInvoice {
  const { session, decidedAtMs } = invoice.delivery;
  return {
    context: session.owner.context.value,
    hash: invoice.hash,
    invoiceNumber: invoice.facts?.invoiceNumber,
    session: session.reference,
    lane: session.lane,
    mode: modeOf(invoice) === 'Online' ? 'online' : 'offline',
    decidedAtMs,
  };
}

export function acceptedRecord({ registry }: World, invoice: StoredInvoice): AcceptedInvoice {
  return Object.assign(received(invoice), {
    sellerNip: invoice.facts.sellerNip,
    ksefNumber: registry.numberOf(invoice),
    isPlanted: invoice.delivery.session.isPlanted === true,
  });
}

export function failedRecords({ sessions }: World): FailedInvoice[] {
  const failed = [...sessions.values()].flatMap((session) => session.invoices.filter(hasFailed));
  return failed.map((invoice) => {
    const { code, details = [], extensions } = invoice.status;
    return { ...received(invoice), code, details, originalKsefNumber: extensions?.originalKsefNumber };
  });
}

export function sessionRecord(session: Session): SessionRecord {
  const { reference, lane, openedAtMs, closedAtMs, acceptedCount, failedCount } = session;
  return {
    reference,
    context: session.owner.context.value,
    lane,
    form: session.form.code.systemCode,
    code: session.status.code,
    details: session.status.details ?? [],
    openedAtMs,
    closedAtMs,
    invoiceCount: session.invoices.length,
    acceptedCount,
    failedCount,
    isPlanted: session.isPlanted === true,
  };
}

export function summaryOf(world: World): Summary {
  return {
    accepted: world.registry.count,
    failed: [...world.sessions.values()].reduce((sum, session) => sum + session.failedCount, 0),
    sessions: world.sessions.size,
    logins: world.logins.started,
    duplicatesReceived: { ...world.duplicatesReceived },
    throttled: { ...world.limiter.throttled },
    calls: { ...world.limiter.calls },
    faultsFired: { ...world.faults.fired },
  };
}
