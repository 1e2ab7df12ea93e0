import { type ExpiringTable, removeExpired } from '@ksef-pipeline/ledger/accounts/expiring';
import { readHeldIds } from '@ksef-pipeline/ledger/accounts/invoices';
import { slices } from '@ksef-pipeline/ledger/bulk';
import { readInvoices } from '@ksef-pipeline/ledger/invoices/claims';
import type { Engine } from '../engine.ts';
import { readmit } from '../intake/readmit.ts';
import { DAILY_LIMIT_REACHED } from '../quota/daily-limit.ts';
import { FLOOD_LIMITED } from '../quota/flood.ts';
import { SPEND_LIMIT_REACHED } from '../quota/spend.ts';
import type { Core } from '../setup.ts';
import { Alarm } from '../timing/alarm.ts';

/** Rows to a transaction: few, where a row may be large. */
const REMOVED_AT_ONCE: Record<ExpiringTable, number> = {
  login_failures: 500,
  key_demand: 500,
  http_answers: 100,
  quota_counts: 500,
  buyer_windows: 500,
  sandbox_invoices: 100,
  webhook_deliveries: 300,
};
const UPKEEP_EVERY_MS = 60_000;
const RELEASED_AT_ONCE = 200;
const QUOTA_HOLDS = [SPEND_LIMIT_REACHED, DAILY_LIMIT_REACHED, FLOOD_LIMITED];

/** For a service. A start may bring higher limits, so what they hold is asked about again. */
export function keepAccounts({ core, coordinator }: Engine, stopping: AbortSignal): Promise<void> {
  coordinator.offer('accounts', async (term) => {
    const alarm = new Alarm(core.clock);
    while (!term.stopping.aborted) {
      await removeAllExpired(core, term.stopping);
      await alarm.wait(term.stopping, core.clock.nowMs() + UPKEEP_EVERY_MS);
    }
  });
  return releaseHeld(core, stopping).catch((error) =>
    core.log.error({ err: error }, 'Invoices held by a quota could not be looked at again'),
  );
}

export async function removeAllExpired({ ledger }: Core, stopping: AbortSignal): Promise<void> {
  for (const [table, limit] of Object.entries(REMOVED_AT_ONCE) as [ExpiringTable, number][]) {
    while (!stopping.aborted && (await ledger.write((tx) => removeExpired(tx, table, limit))) === limit);
  }
}

async function releaseHeld(core: Core, stopping: AbortSignal): Promise<void> {
  const ids = await readHeldIds(core.ledger, QUOTA_HOLDS);
  for (const slice of slices(ids, RELEASED_AT_ONCE)) {
    if (stopping.aborted) return;
    await core.ledger.write(async (tx) => {
      const held = (await readInvoices(tx, slice)).filter((row) => QUOTA_HOLDS.includes(row.error_code ?? ''));
      await readmit(core, tx, held, 'released');
    });
  }
}
