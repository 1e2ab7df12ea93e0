import { contextNamed } from '../auth/context.ts';
import { sha256 } from '../cryptography.ts';
import { formOf } from '../invoices/forms.ts';
import type { StoredInvoice } from '../invoices/invoice.ts';
import { readKeyFacts } from '../invoices/key-facts.ts';
import { plant } from '../invoices/planting.ts';
import { Refusal } from '../refusal.ts';
import type { World } from '../world.ts';
import { type AcceptedInvoice, acceptedRecord } from './record.ts';

export interface PlantOptions {
  /** Whose session it was. The first invoice's seller unless given. */
  context?: string;
  /** Backdates them. Their storage dates then lie a millisecond apart. */
  atMs?: number;
  /** Hides them from downloads for this long, which also holds the high-water mark back. */
  visibleAfterMs?: number;
}

/** Stores invoices of one form as a finished batch from other software: all of them, or none. */
export function plantInvoices(world: World, bodies: (Buffer | string)[], options: PlantOptions): AcceptedInvoice[] {
  const nowMs = world.catchUp();
  const buffers = bodies.map((body) => (typeof body === 'string' ? Buffer.from(body) : body));
  const form = buffers[0] && formOf(buffers[0]);
  if (!form) throw new Refusal(400, 'Give at least one invoice, of a known form.');
  const keys = new Set<string>();
  const files = buffers.map((body, index) => {
    const facts = readKeyFacts(body, form);
    if (!facts) throw new Refusal(400, `Invoice ${index + 1} is not a ${form.code.systemCode} with its key facts.`);
    const key = `${facts.sellerNip} ${facts.kind} ${facts.invoiceNumber}`;
    if (keys.has(key) || world.registry.originalOf(facts)) throw new Refusal(409, `The number of ${key} is taken.`);
    keys.add(key);
    return { body, facts };
  });
  const context = contextNamed(options.context ?? files[0]?.facts.sellerNip ?? '');
  if (!context) throw new Refusal(400, `${options.context} is not a context.`);
  const planted = plant(world, files, { context, form, nowMs, atMs: options.atMs });
  for (const invoice of options.visibleAfterMs ? planted : []) {
    world.registry.hide(invoice, nowMs + (options.visibleAfterMs ?? 0));
  }
  return planted.map((invoice) => acceptedRecord(world, invoice));
}

function stored(world: World, ksefNumber: string): StoredInvoice {
  world.catchUp();
  const invoice = world.registry.find(ksefNumber);
  if (!invoice) throw new Refusal(404, `There is no invoice ${ksefNumber}.`);
  return invoice;
}

/** Changes the bytes and hash that downloads and metadata give. The session's lists and UPO keep the old hash. */
export function alterInvoice(world: World, ksefNumber: string, replacement?: Buffer | string): AcceptedInvoice {
  const invoice = stored(world, ksefNumber);
  const body = Buffer.from(replacement ?? `${invoice.body ?? invoice.hash}<!-- altered -->`);
  const altered = { ...invoice, hash: sha256(body), body: world.settings.keepBodies ? body : undefined };
  world.registry.replace(altered);
  return acceptedRecord(world, altered);
}

/** KSeF forgets the invoice and frees its number. Its session still lists it. */
export function dropInvoice(world: World, ksefNumber: string): void {
  world.registry.drop(stored(world, ksefNumber));
}
