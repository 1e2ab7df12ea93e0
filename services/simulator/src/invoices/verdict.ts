import { invoiceStatus, type Status } from '../statuses.ts';
import { MINUTE_MS } from '../time.ts';
import type { World } from '../world.ts';
import { type Delivery, type Invoice, modeOf, type StoredInvoice } from './invoice.ts';
import { plant } from './planting.ts';

const SUCCESS = invoiceStatus(200);

/** Notes when a delivery's verdicts are due, and when the lists will show them. */
export function planVerdicts(world: World, delivery: Delivery, decidedAtMs: number): void {
  const lag = world.faults.fire('list_lag', { context: delivery.session.owner.context.value });
  delivery.decidedAtMs = decidedAtMs;
  if (lag) delivery.listedAtMs = decidedAtMs + (lag.durationMs ?? 30_000);
}

/** Gives the invoice its final status, and stores it if that is 200. */
export function decide(world: World, invoice: Invoice): void {
  const { session, correctsHash } = invoice.delivery;
  const context = session.owner.context.value;
  const refusal =
    injectedStatus(world, invoice, context) ?? invoice.defect ?? duplicateStatus(world, invoice as StoredInvoice);
  if (refusal) {
    fail(invoice, refusal);
    const key = `${context} ${invoice.hash}`;
    const isCorrectable = modeOf(invoice) === 'Offline' && [415, 430, 440, 450].includes(refusal.code);
    if (isCorrectable && !world.registry.correctable.has(key))
      world.registry.correctable.set(key, { isCorrected: false });
    return;
  }
  store(world, invoice as StoredInvoice, context);
  if (correctsHash) world.registry.correctable.set(`${context} ${correctsHash}`, { isCorrected: true });
}

export function fail(invoice: Invoice, status: Status): void {
  invoice.status = status;
  invoice.body = undefined;
  invoice.delivery.session.failedCount++;
}

function store({ registry, faults }: World, invoice: StoredInvoice, context: string): void {
  const { session, decidedAtMs } = invoice.delivery;
  invoice.status = SUCCESS;
  session.acceptedCount++;
  registry.store(invoice, registry.nextStorageUs(decidedAtMs));
  const late = faults.fire('invoice_visible_late', { context });
  if (late) registry.hide(invoice, decidedAtMs + (late.durationMs ?? 2 * MINUTE_MS));
}

function injectedStatus({ faults }: World, { hash }: Invoice, context: string): Status | undefined {
  const broken = faults.fire('invoice_status', { context });
  if (broken) return invoiceStatus(broken.code ?? broken.random.pick([405, 500, 550]));
  const rejected = faults.fire('invoice_rejected', { context, hash });
  return rejected && invoiceStatus(rejected.code ?? 450, 'Rejected by the fault invoice_rejected.');
}

function duplicateStatus(world: World, invoice: StoredInvoice): Status | undefined {
  const { session } = invoice.delivery;
  const context = session.owner.context.value;
  let original = world.registry.originalOf(invoice.facts);
  if (original) world.duplicatesReceived[session.lane]++;
  else if (world.faults.fire('duplicate_other_invoice', { context })) original = plantRival(world, invoice);
  else return undefined;
  const isMisnamed = world.faults.fire('duplicate_wrong_session', { context });
  const extensions = {
    originalSessionReferenceNumber: (isMisnamed ? session : original.delivery.session).reference,
    originalKsefNumber: world.registry.numberOf(original),
  };
  return { ...invoiceStatus(440, `KSeF holds this number as ${extensions.originalKsefNumber}.`), extensions };
}

function plantRival(world: World, { body, hash, facts, delivery }: StoredInvoice): StoredInvoice {
  const rival = Buffer.concat([body ?? Buffer.alloc(0), Buffer.from(`<!-- not ${hash.slice(0, 8)} -->`)]);
  const { owner, form } = delivery.session;
  const [planted] = plant(world, [{ body: rival, facts }], {
    context: owner.context,
    form,
    nowMs: delivery.decidedAtMs,
  });
  return planted as StoredInvoice;
}
