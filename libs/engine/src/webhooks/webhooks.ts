import { readUnexpired } from '@ksef-pipeline/ledger/accounts/expiring';
import { insertRows, slices } from '@ksef-pipeline/ledger/bulk';
import type { Tx } from '@ksef-pipeline/ledger/ledger';
import type { DeliveryRow } from '@ksef-pipeline/ledger/migrations/002-accounts';
import type { Engine } from '../engine.ts';
import { deliverPending } from './deliver.ts';
import { DUTY_PREFIX } from './lag.ts';
import { deliveriesOf, type Webhook } from './messages.ts';

const QUEUED_AT_ONCE = 250;

/** The outbox is copied into a queue for each webhook, so that a receiver, or one message, delays only itself. */
export async function startWebhooks(
  engine: Engine,
  webhooks: Webhook[],
): Promise<{ stop(deadline: AbortSignal): Promise<void> }> {
  const { core, coordinator } = engine;
  const dutyOf = (webhook: Webhook): string => DUTY_PREFIX + webhook.name;
  const subscription = await engine.subscribe('webhooks', async (entries) => {
    for (const rows of slices(deliveriesOf(entries, webhooks, core.clock.nowMs()), QUEUED_AT_ONCE)) {
      await core.ledger.write((tx) => enqueue(tx, rows));
    }
  });
  for (const webhook of webhooks) coordinator.offer(dutyOf(webhook), (term) => deliverPending(core, webhook, term));
  return {
    async stop(deadline) {
      await subscription.stop(deadline);
      await Promise.all(webhooks.map((webhook) => coordinator.withdraw(dutyOf(webhook), deadline)));
    },
  };
}

/** After a crash the outbox may give an entry again. */
async function enqueue(tx: Tx, rows: DeliveryRow[]): Promise<void> {
  const ids = rows.map((row) => row.id);
  const known = await readUnexpired(tx, 'webhook_deliveries', ids, 0);
  const fresh = rows.filter((row) => !known.has(row.id));
  await insertRows(tx, 'webhook_deliveries', fresh);
  tx.signal('outbox');
}
