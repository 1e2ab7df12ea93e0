import { z } from 'zod';
import { encryptionField, unwrapSymmetricKey } from '../auth/public-keys.ts';
import { decrypt, sha256 } from '../cryptography.ts';
import { empty, json, type Reply } from '../exchange.ts';
import { childReference } from '../identifiers.ts';
import { formField } from '../invoices/forms.ts';
import { defectOf, receive } from '../invoices/inspection.ts';
import { type Delivery, type Invoice, newDelivery } from '../invoices/invoice.ts';
import { decide, planVerdicts } from '../invoices/verdict.ts';
import { sessionLimitsOf } from '../limits/session-limits.ts';
import { badRequest } from '../refusal.ts';
import { type AuthorisedCall, type Route, readJson, sha256Field, writing } from '../route.ts';
import { invoiceStatus, sessionStatus } from '../statuses.ts';
import { timestamp } from '../time.ts';
import type { World } from '../world.ts';
import { checkOpen, conclude, openSession, type Session, sessionOf, setStatus } from './session.ts';

const openRequest = z.object({ formCode: formField, encryption: encryptionField });

const sendRequest = z.object({
  invoiceHash: sha256Field,
  invoiceSize: z.int().min(1),
  encryptedInvoiceHash: sha256Field,
  encryptedInvoiceSize: z.int().min(1),
  encryptedInvoiceContent: z.string().transform((base64) => Buffer.from(base64, 'base64')),
  offlineMode: z.boolean().default(false),
  hashOfCorrectedInvoice: sha256Field.nullish(),
});

type SendRequest = z.infer<typeof sendRequest>;

function open(call: AuthorisedCall): Reply {
  const { world, nowMs } = call;
  const { formCode: form, encryption } = readJson(call, openRequest);
  const key = unwrapSymmetricKey(call, encryption);
  const validUntilMs = nowMs + world.settings.onlineSessionMs;
  const session = openSession(world, { lane: 'online', owner: call.login, form, openedAtMs: nowMs, validUntilMs, key });
  if (!key) setStatus(session, sessionStatus(415), nowMs);
  world.timeline.schedule(validUntilMs, (atMs) => {
    if (session.status.code === 100) closeSession(world, session, atMs);
  });
  return json(201, { referenceNumber: session.reference, validUntil: timestamp(validUntilMs) });
}

function send(call: AuthorisedCall): Reply {
  const { world, nowMs } = call;
  const session = sessionOf(call, 'online');
  const request = readJson(call, sendRequest);
  checkRoom(world, session);
  const encrypted = request.encryptedInvoiceContent;
  if (encrypted.length !== request.encryptedInvoiceSize) throw badRequest(21402, 'encryptedInvoiceSize is wrong.');
  if (sha256(encrypted) !== request.encryptedInvoiceHash) throw badRequest(21403, 'encryptedInvoiceHash is wrong.');
  const delivery = newDelivery(session, nowMs, request.offlineMode);
  delivery.correctsHash = checkedCorrection(world, session, request);
  const invoice = receiveEncrypted(world, delivery, request);
  planVerdicts(world, delivery, nowMs + world.settings.onlineMs);
  world.timeline.schedule(delivery.decidedAtMs, () => decide(world, invoice));
  session.updatedAtMs = nowMs;
  return json(202, { referenceNumber: childReference(session.reference, 'EE', invoice.ordinal) });
}

function checkRoom(world: World, session: Session): void {
  const context = session.owner.context.value;
  checkOpen(session);
  session.isInMaintenance ||= world.faults.fire('online_maintenance', { context }) !== undefined;
  if (session.isInMaintenance) throw badRequest(21184, 'Open a new session.');
  const { maxInvoices } = sessionLimitsOf(world, context, 'online');
  if (session.invoices.length >= maxInvoices) throw badRequest(21155, `The session holds ${maxInvoices} invoices.`);
}

function checkedCorrection({ registry }: World, session: Session, request: SendRequest): string | undefined {
  const hash = request.hashOfCorrectedInvoice;
  if (!hash) return undefined;
  if (!request.offlineMode) throw badRequest(21405, 'A technical correction needs offlineMode.');
  if (registry.filter((invoice) => invoice.hash === hash).length > 0)
    throw badRequest(21167, 'That invoice was accepted.');
  const original = registry.correctable.get(`${session.owner.context.value} ${hash}`);
  if (!original) throw badRequest(21166, 'No offline invoice with that hash was rejected.');
  if (original.isCorrected) throw badRequest(21166, 'That invoice already has a technical correction.');
  return hash;
}

function receiveEncrypted(world: World, delivery: Delivery, request: SendRequest): Invoice {
  const { key } = delivery.session;
  const body = key && decrypt(request.encryptedInvoiceContent, key);
  const invoice = receive(world, delivery, body ?? Buffer.alloc(0));
  if (!body) invoice.defect = invoiceStatus(435);
  else if (body.length !== request.invoiceSize || invoice.hash !== request.invoiceHash) {
    invoice.defect = invoiceStatus(430, 'The decrypted file does not match invoiceSize and invoiceHash.');
  } else invoice.defect = defectOf(world, invoice, body);
  invoice.hash = request.invoiceHash;
  return invoice;
}

function close(call: AuthorisedCall): Reply {
  const session = sessionOf(call, 'online');
  checkOpen(session);
  closeSession(call.world, session, call.nowMs);
  return empty(204);
}

function closeSession(world: World, session: Session, atMs: number): void {
  session.closedAtMs = atMs;
  setStatus(session, sessionStatus(170), atMs);
  // Every invoice came before now, so by then each has its verdict.
  world.timeline.schedule(atMs + world.settings.onlineMs, (dueAtMs) => conclude(world, session, dueAtMs));
}

export const onlineRoutes: Route[] = [
  { on: 'POST /v2/sessions/online', ...writing, operation: 'online_open', group: 'onlineSession', answer: open },
  {
    on: 'POST /v2/sessions/online/{}/invoices',
    ...writing,
    operation: 'online_send',
    group: 'invoiceSend',
    answer: send,
  },
  {
    on: 'POST /v2/sessions/online/{}/close',
    ...writing,
    operation: 'online_close',
    group: 'onlineSessionClose',
    answer: close,
  },
];
