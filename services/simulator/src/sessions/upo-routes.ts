import { hashedFile, html, type Reply } from '../exchange.ts';
import { childOrdinal, childReference } from '../identifiers.ts';
import { type Invoice, isStored, type StoredInvoice } from '../invoices/invoice.ts';
import { badRequest } from '../refusal.ts';
import type { AuthorisedCall, Call, Route } from '../route.ts';
import { signedLink } from '../signed-links.ts';
import { DAY_MS, timestamp } from '../time.ts';
import { type Session, sessionOf } from './session.ts';
import { writeUpo } from './upo.ts';

const LINK_MS = 3 * DAY_MS;

function pageCountOf({ world, nowMs }: Call, { upoAtMs = Infinity, acceptedCount }: Session): number {
  return upoAtMs <= nowMs ? Math.ceil(acceptedCount / world.settings.upoPageSize) : 0;
}

export function upoPageLinks(call: Call, session: Session): object[] {
  const expiresAtMs = call.nowMs + LINK_MS;
  return Array.from({ length: pageCountOf(call, session) }, (_, index) => ({
    referenceNumber: childReference(session.reference, 'EU', index + 1),
    downloadUrl: signedLink(call, `/storage/${session.reference}/session-upo/${index + 1}`, expiresAtMs),
    downloadUrlExpirationDate: timestamp(expiresAtMs),
  }));
}

export function invoiceUpoLink(call: Call, { delivery, ordinal }: StoredInvoice): object {
  const expiresAtMs = call.nowMs + LINK_MS;
  return {
    upoDownloadUrl: signedLink(call, `/storage/${delivery.session.reference}/invoice-upo/${ordinal}`, expiresAtMs),
    upoDownloadUrlExpirationDate: timestamp(expiresAtMs),
  };
}

function sessionUpo(call: Call, session: Session, number = 0): Reply {
  const { registry, settings } = call.world;
  const pageCount = pageCountOf(call, session);
  if (number < 1 || number > pageCount) throw badRequest(21178, 'The session has no such UPO.');
  const start = (number - 1) * settings.upoPageSize;
  const invoices = session.invoices.filter(isStored).slice(start, start + settings.upoPageSize);
  const page = { number, pageCount, firstDocument: start + 1, documentCount: session.acceptedCount };
  return hashedFile(writeUpo(registry, session, invoices, page));
}

function invoiceUpo({ world }: Call, session: Session, invoice: Invoice | undefined): Reply {
  if (!invoice || !isStored(invoice)) {
    throw badRequest(21178, 'The session has no such accepted invoice.');
  }
  return hashedFile(writeUpo(world.registry, session, [invoice]));
}

function apiRoute(on: string, read: (call: AuthorisedCall, session: Session, name: string) => Reply): Route {
  const answer = (call: AuthorisedCall) => read(call, sessionOf(call), call.params[1]);
  return { on, access: 'token', needs: 'InvoiceWrite', operation: 'upo', group: 'sessionMisc', answer };
}

function linkRoute(on: string, read: (call: Call, session: Session, ordinal: number) => Reply): Route {
  const answer = (call: Call) => {
    const session = call.world.sessions.get(call.params[0]);
    if (!session) throw badRequest(21178, 'There is no such session.');
    const isBlocked = call.world.faults.fire('upo_link_html', { context: session.owner.context.value });
    return isBlocked ? html(200, 'Request unsuccessful') : read(call, session, Number(call.params[1]));
  };
  return { on, access: 'link', operation: 'upo_link', answer };
}

export const upoRoutes: Route[] = [
  apiRoute('GET /v2/sessions/{}/upo/{}', (call, session, reference) =>
    sessionUpo(call, session, childOrdinal(session.reference, 'EU', reference)),
  ),
  apiRoute('GET /v2/sessions/{}/invoices/{}/upo', (call, session, reference) =>
    invoiceUpo(call, session, session.invoices[(childOrdinal(session.reference, 'EE', reference) ?? 0) - 1]),
  ),
  apiRoute('GET /v2/sessions/{}/invoices/ksef/{}/upo', (call, session, ksefNumber) => {
    const held = call.world.registry.find(ksefNumber);
    return invoiceUpo(
      call,
      session,
      held?.delivery.session === session ? session.invoices[held.ordinal - 1] : undefined,
    );
  }),
  linkRoute('GET /storage/{}/session-upo/{}', sessionUpo),
  linkRoute('GET /storage/{}/invoice-upo/{}', (call, session, ordinal) =>
    invoiceUpo(call, session, session.invoices[ordinal - 1]),
  ),
];
