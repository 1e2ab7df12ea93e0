import { readNamedContexts, updateContexts } from '@ksef-pipeline/ledger/contexts';
import { readQueuedIds } from '@ksef-pipeline/ledger/invoices/queue';
import type { InvoiceError } from '@ksef-pipeline/ledger/invoices/status';
import { readNodes } from '@ksef-pipeline/ledger/leases';
import type { Tx } from '@ksef-pipeline/ledger/ledger';
import { announceOutcomes } from '@ksef-pipeline/ledger/outbox';
import type { Core } from '../setup.ts';

export const UNKNOWN_SELLER = 'unknown_seller';
/** KSeF refuses the login, a permission, or the caller altogether. */
export const ACCESS_HOLDS = ['credentials', 'permission', 'blocked'];

/** Past this many the news of a hold would only bury the outcomes; `status` shows them all. */
const ANNOUNCED_MAX = 10_000;

export function senderDuty(context: string): string {
  return `send:${context}`;
}

/** Every queued invoice of the context shows as held, at the cost of one row. */
export async function holdContext(tx: Tx, context: string, error: InvoiceError): Promise<void> {
  const [before] = await readNamedContexts(tx, [context]);
  const hold = JSON.stringify(error);
  if (before?.hold === hold) return;
  await updateContexts(tx, [context], { hold });
  if (before?.hold) return;
  const ids = await readQueuedIds(tx, context, ANNOUNCED_MAX);
  await announceOutcomes(
    tx,
    ids.map((id) => ({ id, final: false })),
  );
}

/** Which of these contexts are held or paused. One that no live node has credentials for is held from now on. */
export async function stoppedContexts(core: Core, tx: Tx, contexts: string[]): Promise<Set<string>> {
  const states = await readNamedContexts(tx, contexts);
  const stopped = new Set(states.filter((state) => state.hold || state.paused).map((state) => state.context));
  const foreign = states.filter(({ context, hold }) => !hold && !core.sellersByContext.get(context)?.credentials);
  if (foreign.length === 0) return stopped;
  const live = (await readNodes(tx)).filter((node) => node.expiresAtMs > tx.nowMs);
  const offered = new Set(live.flatMap((node) => node.duties));
  for (const { context } of foreign.filter(({ context }) => !offered.has(senderDuty(context)))) {
    const message = `No credentials are set for ${context}. Add that seller to the settings, and it will be sent.`;
    const error: InvoiceError = { code: UNKNOWN_SELLER, message, details: { context } };
    await updateContexts(tx, [context], { hold: JSON.stringify(error) });
    stopped.add(context);
  }
  return stopped;
}
