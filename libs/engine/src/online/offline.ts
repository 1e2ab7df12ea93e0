import { normalizeContext } from '@ksef-pipeline/invoice/context-id';
import { updateRows } from '@ksef-pipeline/ledger/bulk';
import { touchContexts } from '@ksef-pipeline/ledger/contexts';
import { readInvoices } from '@ksef-pipeline/ledger/invoices/claims';
import { isFinal } from '@ksef-pipeline/ledger/invoices/status';
import { announceWithTwins } from '@ksef-pipeline/ledger/invoices/transition';
import type { InvoiceRow } from '@ksef-pipeline/ledger/schema';
import { laterQueue, ONLINE_QUEUE } from '../send/queues.ts';
import type { Core } from '../setup.ts';

/** The link of QR code II; null when the context has no offline certificate here. */
export async function certificateLink(core: Core, invoice: InvoiceRow): Promise<string | null> {
  const certificate = core.sellersByContext.get(invoice.context)?.offlineCertificate;
  const context = normalizeContext(invoice.context);
  if (!certificate || !context || invoice.seller_nip === null) return null;
  const { seller_nip: sellerNip, hash } = invoice;
  return core.tasks.certificateUrl({ environment: core.environment.name, context, sellerNip, hash, certificate });
}

/**
 * Turns those of these invoices that asked for `offline_fallback`, and have no verdict yet, into offline ones with
 * both QR links. An attempt in flight keeps its mode. Without an offline certificate the invoice stays as it is,
 * since it could not be handed to the buyer.
 */
export async function fallBack(core: Core, ids: number[]): Promise<void> {
  const inputs = await readInvoices(core.ledger, ids);
  const wanted = inputs.filter((input) => input.offline_fallback).map((input) => input.twin_of ?? input.id);
  const links = new Map<number, string>();
  for (const invoice of (await readInvoices(core.ledger, wanted)).filter(mayFallBack)) {
    const link = await certificateLink(core, invoice);
    if (link) links.set(invoice.id, link);
    else core.log.warn({ context: invoice.context }, 'offline_fallback needs the offline certificate of this seller');
  }
  if (links.size === 0) return;
  await core.ledger.write(async (tx) => {
    const invoices = (await readInvoices(tx, [...links.keys()])).filter(mayFallBack);
    const changes = invoices.map((invoice) => {
      const inBatchQueue = invoice.queue !== null && invoice.queue !== ONLINE_QUEUE;
      const queue = inBatchQueue ? laterQueue({ ...invoice, offline: 1 }) : invoice.queue;
      return { id: invoice.id, offline: 1 as const, queue, certificate_url: links.get(invoice.id) ?? null };
    });
    await updateRows(tx, 'invoices', changes);
    await touchContexts(tx, [...new Set(invoices.map((invoice) => invoice.context))], 'urge');
    await announceWithTwins(tx, invoices);
  });
}

function mayFallBack(invoice: InvoiceRow): boolean {
  return invoice.certificate_url === null && !isFinal(invoice.status);
}
