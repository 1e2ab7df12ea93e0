import { syncFeed } from '@ksef-pipeline/engine/sync/sync';
import { sampleInvoice, sampleNip } from '@ksef-pipeline/invoice/samples';
import { addDays, warsawDate } from '@ksef-pipeline/invoice/warsaw-time';
import { HOUR_MS } from '@ksef-pipeline/ksef/time-units';
import type { Simulator } from '@ksef-pipeline/simulator/simulator';
import type { Runtime } from '../runtime.ts';

const PURCHASES = 60;
const SUPPLIERS = 14;
const GAP_MS = 4 * HOUR_MS + 7 * 60_000;

/** Other companies' invoices to this buyer are put into the simulator, and then downloaded as `sync` does. */
export async function downloadPurchases(
  { engine, archive }: Runtime,
  simulator: Simulator,
  buyerNip: string,
  signal: AbortSignal,
): Promise<void> {
  const firstMs = Date.now() - PURCHASES * GAP_MS;
  for (let index = 0; index < PURCHASES; index++) {
    const atMs = firstMs + index * GAP_MS;
    const issueDate = warsawDate(atMs);
    const sellerNip = sampleNip(100 + ((index * index + index) % SUPPLIERS));
    const number = `${101 + index}/${issueDate.slice(5, 7)}/${issueDate.slice(0, 4)}`;
    simulator.plant([sampleInvoice({ seed: 900_000 + index, sellerNip, buyerNip, number, issueDate })], { atMs });
  }
  const from = addDays(warsawDate(firstMs), -1);
  await syncFeed(engine, { context: buyerNip, role: 'buyer' }, { archive, from, signal });
}
