import { type DeliveryFilter, readDeliveries, requeueDeliveries } from '@ksef-pipeline/ledger/accounts/deliveries';
import { extendAction } from '@ksef-pipeline/ledger/actions';
import type { DeliveryRow } from '@ksef-pipeline/ledger/migrations/002-accounts';
import { recordAction } from '../operate/action-log.ts';
import type { Core } from '../setup.ts';
import { isoTime } from '../timing/iso-time.ts';

export type { DeliveryFilter };

interface Delivery extends Pick<DeliveryRow, 'id' | 'webhook' | 'state' | 'attempts' | 'last_result'> {
  queued_at: string;
  next_attempt_at: string | null;
  message: unknown;
}

const REQUEUED_AT_ONCE = 300;

export async function listDeliveries({ ledger }: Core, filter: DeliveryFilter, limit: number): Promise<Delivery[]> {
  return (await readDeliveries(ledger, filter, limit)).map((row) => ({
    id: row.id,
    webhook: row.webhook,
    state: row.state,
    attempts: row.attempts,
    last_result: row.last_result,
    queued_at: isoTime(row.queued_at_ms),
    next_attempt_at: isoTime(row.due_at_ms),
    message: JSON.parse(row.payload) as unknown,
  }));
}

/** Makes them due now, under the ids that they had. Says how many there were. */
export async function redeliver({ ledger }: Core, filter: DeliveryFilter, who: string): Promise<number> {
  let count = 0;
  let actionId: number | undefined;
  for (let before: string | undefined; ; ) {
    const ids = (await readDeliveries(ledger, { ...filter, before }, REQUEUED_AT_ONCE)).map((row) => row.id);
    if (ids.length === 0) return count;
    count += ids.length;
    await ledger.write(async (tx) => {
      await requeueDeliveries(tx, ids);
      actionId ??= await recordAction(tx, who, 'redeliver', filter, {});
      await extendAction(tx, actionId, JSON.stringify({ queued: count }), []);
    });
    before = ids.at(-1);
  }
}
