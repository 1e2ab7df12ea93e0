import type { Context } from '../auth/context.ts';
import { sha256 } from '../cryptography.ts';
import { openSession, setStatus } from '../sessions/session.ts';
import { invoiceStatus, sessionStatus } from '../statuses.ts';
import type { World } from '../world.ts';
import type { Form } from './forms.ts';
import { receive } from './inspection.ts';
import { newDelivery, type StoredInvoice } from './invoice.ts';
import type { KeyFacts } from './key-facts.ts';

interface Planting {
  context: Context;
  form: Form;
  nowMs: number;
  /** Backdates the session and the storage dates, which then lie a millisecond apart. */
  atMs?: number;
}

/** Stores invoices unchecked, as one finished batch that other software sent. */
export function plant(
  world: World,
  files: { body: Buffer; facts: KeyFacts }[],
  { context, form, nowMs, atMs }: Planting,
): StoredInvoice[] {
  const openedAtMs = atMs ?? nowMs;
  const owner = { context, kind: 'certificate', proof: sha256('other software') } as const;
  const session = openSession(world, { lane: 'batch', owner, form, openedAtMs, validUntilMs: openedAtMs });
  const delivery = { ...newDelivery(session, openedAtMs, false), decidedAtMs: openedAtMs };
  const status = invoiceStatus(200);
  Object.assign(session, { isPlanted: true, acceptedCount: files.length, closedAtMs: openedAtMs, upoAtMs: openedAtMs });
  setStatus(session, sessionStatus(200), openedAtMs);
  return files.map(({ body, facts }, index) => {
    const invoice = Object.assign(receive(world, delivery, body, `${index + 1}.xml`), { facts, status });
    world.registry.store(invoice, atMs === undefined ? world.registry.nextStorageUs(nowMs) : (atMs + index) * 1000);
    return invoice;
  });
}
