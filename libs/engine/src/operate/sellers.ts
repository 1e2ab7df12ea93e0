import { flushContexts, readContexts, updateContexts } from '@ksef-pipeline/ledger/contexts';
import { stoppedContexts } from '../send/context-holds.ts';
import type { Core } from '../setup.ts';
import { type Actor, recordAction } from './action-log.ts';
import { BadRequest, contextOf } from './filter.ts';

export type SellerAction = 'pause' | 'resume' | 'send_now';

export interface SellerReport {
  action: SellerAction;
  dry_run: boolean;
  /** With the invoices that each had queued. */
  sellers: { context: string; queued: number }[];
}

/**
 * For one seller, or for all when none is named. `pause` lets sessions under way finish. `resume` also lifts a hold,
 * which makes the sender try at once. `send_now` does not wait for the batch window.
 */
export function actOnSellers(
  core: Core,
  action: SellerAction,
  seller: string | undefined,
  { who, dryRun = false }: Actor,
): Promise<SellerReport> {
  return core.ledger.write(async (tx) => {
    const queued = new Map((await readContexts(tx)).map((state) => [state.context, state.queued]));
    const known = [...new Set([...queued.keys(), ...core.sellersByContext.keys()])].sort();
    const only = seller === undefined ? undefined : contextOf(seller);
    if (only !== undefined && !known.includes(only)) {
      throw new BadRequest(`The seller ${only} is in neither the settings nor the ledger.`);
    }
    const contexts = only === undefined ? known : [only];
    const sellers = contexts.map((context) => ({ context, queued: queued.get(context) ?? 0 }));
    if (dryRun) return { action, dry_run: true, sellers };

    if (action === 'pause') await updateContexts(tx, contexts, { paused: 1 });
    if (action === 'send_now') await flushContexts(tx, only);
    if (action === 'resume') {
      await updateContexts(tx, contexts, { paused: 0, hold: null });
      // A seller that still has no credentials has no sender to say so again.
      const waiting = contexts.filter((context) => queued.get(context));
      await stoppedContexts(core, tx, waiting);
    }
    await recordAction(tx, who, action, { seller: only ?? null }, { sellers: sellers.length });
    return { action, dry_run: false, sellers };
  });
}
