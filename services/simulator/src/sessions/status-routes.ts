import { z } from 'zod';
import { json, type Reply } from '../exchange.ts';
import { childOrdinal, childReference } from '../identifiers.ts';
import { hasFailed, type Invoice, isStored, modeOf } from '../invoices/invoice.ts';
import { pageOf } from '../paging.ts';
import { badRequest } from '../refusal.ts';
import { type AuthorisedCall, type Route, readInput, writing } from '../route.ts';
import { preciseTimestamp, timestamp, timestampField } from '../time.ts';
import { type Session, sessionOf } from './session.ts';
import { invoiceUpoLink, upoPageLinks } from './upo-routes.ts';

const dateBound = timestampField.optional();

const sessionsQuery = z.object({
  sessionType: z.enum(['Online', 'Batch']),
  referenceNumber: z.string().optional(),
  dateCreatedFrom: dateBound,
  dateCreatedTo: dateBound,
  dateClosedFrom: dateBound,
  dateClosedTo: dateBound,
  dateModifiedFrom: dateBound,
  dateModifiedTo: dateBound,
  statuses: z.array(z.enum(['InProgress', 'Succeeded', 'Failed', 'Cancelled'])),
});

function summaryOf(session: Session): object {
  return {
    status: session.status,
    dateCreated: timestamp(session.openedAtMs),
    dateUpdated: timestamp(session.updatedAtMs),
    validUntil: timestamp(session.validUntilMs),
  };
}

function status(call: AuthorisedCall): Reply {
  const session = sessionOf(call);
  const pages = upoPageLinks(call, session);
  // The counts are optional in the specification, so a client must do without them until there are invoices.
  const counts = session.invoices.length > 0 && {
    invoiceCount: session.invoices.length,
    successfulInvoiceCount: session.acceptedCount,
    failedInvoiceCount: session.failedCount,
  };
  return json(200, { ...summaryOf(session), upo: pages.length > 0 ? { pages } : undefined, ...counts });
}

function commonStatus({ status: { code } }: Session): z.infer<typeof sessionsQuery>['statuses'][number] {
  if (code < 200) return 'InProgress';
  if (code === 200) return 'Succeeded';
  return code === 440 ? 'Cancelled' : 'Failed';
}

function isWithin(atMs: number | undefined, fromUs = -Infinity, toUs = Infinity): boolean {
  if (atMs === undefined) return fromUs === -Infinity && toUs === Infinity;
  return fromUs <= atMs * 1000 && atMs * 1000 <= toUs;
}

function listSessions(call: AuthorisedCall): Reply {
  const { searchParams } = call.url;
  const query = readInput(sessionsQuery, {
    ...Object.fromEntries(searchParams),
    statuses: searchParams.getAll('statuses'),
  });
  const own = [...call.world.sessions.values()].filter(({ owner }) => owner.context.value === call.login.context.value);
  const { page, continuationToken } = pageOf(
    call,
    own.reverse().sort((a, b) => b.openedAtMs - a.openedAtMs),
    (session) =>
      session.lane === query.sessionType.toLowerCase() &&
      session.reference === (query.referenceNumber ?? session.reference) &&
      (query.statuses.length === 0 || query.statuses.includes(commonStatus(session))) &&
      isWithin(session.openedAtMs, query.dateCreatedFrom, query.dateCreatedTo) &&
      isWithin(session.closedAtMs, query.dateClosedFrom, query.dateClosedTo) &&
      isWithin(session.updatedAtMs, query.dateModifiedFrom, query.dateModifiedTo),
  );
  const sessions = page.map((session) => ({
    referenceNumber: session.reference,
    ...summaryOf(session),
    totalInvoiceCount: session.invoices.length,
    successfulInvoiceCount: session.acceptedCount,
    failedInvoiceCount: session.failedCount,
  }));
  return json(200, { continuationToken, sessions });
}

function entryOf(call: AuthorisedCall, invoice: Invoice, withNumber = true): object {
  const { session, receivedAtMs, decidedAtMs } = invoice.delivery;
  const { registry } = call.world;
  const storage = isStored(invoice) && {
    ksefNumber: registry.numberOf(invoice),
    acquisitionDate: timestamp(decidedAtMs),
    permanentStorageDate: registry.isVisible(invoice) ? preciseTimestamp(invoice.storedAtUs) : undefined,
    invoicingMode: modeOf(invoice),
    ...invoiceUpoLink(call, invoice),
  };
  return {
    ordinalNumber: invoice.ordinal,
    invoiceNumber: withNumber ? invoice.facts?.invoiceNumber.slice(0, 256) : undefined,
    referenceNumber: childReference(session.reference, 'EE', invoice.ordinal),
    invoiceHash: invoice.hash,
    invoiceFileName: invoice.fileName?.slice(0, 128),
    invoicingDate: timestamp(receivedAtMs),
    ...storage,
    status: invoice.status,
  };
}

function listInvoices(call: AuthorisedCall, onlyFailed: boolean): Reply {
  const { faults } = call.world;
  const scope = { context: call.login.context.value };
  const isShown = (invoice: Invoice) =>
    invoice.delivery.listedAtMs <= call.nowMs && (!onlyFailed || hasFailed(invoice));
  const { page, continuationToken } = pageOf(call, sessionOf(call).invoices, isShown);
  const hidesNumbers = page.some(hasFailed) && faults.fire('failed_without_number', scope) !== undefined;
  const invoices = page.map((invoice) => entryOf(call, invoice, !(hidesNumbers && hasFailed(invoice))));
  if (onlyFailed && page.length > 0 && faults.fire('failed_list_short', scope)) {
    return json(200, { invoices: invoices.slice(0, Math.floor(page.length / 2)) });
  }
  return json(200, { continuationToken, invoices });
}

function invoiceStatus(call: AuthorisedCall): Reply {
  const session = sessionOf(call);
  const invoice = session.invoices[(childOrdinal(session.reference, 'EE', call.params[1]) ?? 0) - 1];
  if (!invoice) throw badRequest(21405, `The session has no invoice ${call.params[1]}.`);
  return json(200, entryOf(call, invoice));
}

const listing = { ...writing, operation: 'invoice_list', group: 'sessionInvoiceList' } as const;

export const statusRoutes: Route[] = [
  { on: 'GET /v2/sessions', ...writing, operation: 'session_list', group: 'sessionList', answer: listSessions },
  { on: 'GET /v2/sessions/{}', ...writing, operation: 'session_status', group: 'sessionMisc', answer: status },
  { on: 'GET /v2/sessions/{}/invoices', ...listing, answer: (call: AuthorisedCall) => listInvoices(call, false) },
  { on: 'GET /v2/sessions/{}/invoices/failed', ...listing, answer: (call: AuthorisedCall) => listInvoices(call, true) },
  {
    on: 'GET /v2/sessions/{}/invoices/{}',
    ...writing,
    operation: 'invoice_status',
    group: 'invoiceStatus',
    answer: invoiceStatus,
  },
];
