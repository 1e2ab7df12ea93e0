import { defectOf, receive } from '../invoices/inspection.ts';
import { type Delivery, newDelivery } from '../invoices/invoice.ts';
import { decide, fail, planVerdicts } from '../invoices/verdict.ts';
import { sessionLimitsOf } from '../limits/session-limits.ts';
import { BrokenArchive, unpack } from '../packages/archive.ts';
import { invoiceStatus, type Status, sessionStatus } from '../statuses.ts';
import { HOUR_MS } from '../time.ts';
import type { World } from '../world.ts';
import { assemble, type Upload } from './batch-package.ts';
import { conclude, type Session, setStatus } from './session.ts';

/** Reads a closed batch now, and schedules its verdicts for the end of its processing time. */
export async function processBatch(world: World, session: Session, upload: Upload, closedAtMs: number): Promise<void> {
  const delivery = newDelivery(session, session.openedAtMs, upload.isDeclaredOffline);
  const unreadable = await readInvoices(world, delivery, upload);
  if (unreadable) session.invoices = [];
  const failure = unreadable ?? injectedFailure(world, session);
  const { batchMs, batchPerInvoiceMs, clock } = world.settings;
  const stuck = world.faults.fire('session_stuck', { context: session.owner.context.value });
  const processingMs = batchMs + batchPerInvoiceMs * session.invoices.length;
  const dueAtMs = closedAtMs + (stuck ? (stuck.durationMs ?? 12 * HOUR_MS) : processingMs);
  planVerdicts(world, delivery, Math.floor(Math.max(dueAtMs, clock.nowMs())));
  world.timeline.schedule(delivery.decidedAtMs, (atMs) => {
    if (failure) return failWhole(session, failure, atMs);
    for (const invoice of session.invoices) decide(world, invoice);
    conclude(world, session, atMs);
  });
}

async function readInvoices(world: World, delivery: Delivery, upload: Upload): Promise<Status | undefined> {
  const { session } = delivery;
  const archive = assemble(upload, session.key);
  if (!Buffer.isBuffer(archive)) return archive;
  const { maxInvoices } = sessionLimitsOf(world, session.owner.context.value, 'batch');
  try {
    for await (const files of unpack(archive, upload.compression, world.settings.background)) {
      if (session.invoices.length + files.length > maxInvoices)
        return sessionStatus(420, `The most is ${maxInvoices}.`);
      for (const { name, body } of files) {
        const invoice = receive(world, delivery, body, name);
        invoice.defect = defectOf(world, invoice, body);
      }
    }
    return undefined;
  } catch (error) {
    if (error instanceof BrokenArchive) return sessionStatus(430, error.message);
    throw error;
  }
}

function injectedFailure({ faults }: World, session: Session): Status | undefined {
  const context = session.owner.context.value;
  if (faults.fire('closed_session_cancelled', { context })) return sessionStatus(440, 'Cancelled after its close.');
  const failed = faults.fire('session_failed', { context });
  if (failed) return sessionStatus(failed.code ?? failed.random.pick([405, 415, 420, 430, 435, 500]));
  for (const { hash } of faults.isOn('poison_invoice') ? session.invoices : []) {
    const poison = faults.fire('poison_invoice', { context, hash });
    if (poison) return sessionStatus(poison.code ?? 500);
  }
  return undefined;
}

function failWhole(session: Session, status: Status, atMs: number): void {
  const cancelled = invoiceStatus(405);
  for (const invoice of session.invoices) fail(invoice, cancelled);
  setStatus(session, status, atMs);
}
