import { readPending } from '@ksef-pipeline/ledger/accounts/deliveries';
import { readNodes } from '@ksef-pipeline/ledger/leases';
import type { Ledger } from '@ksef-pipeline/ledger/ledger';

export const DUTY_PREFIX = 'webhook:';

/** Failed messages fall due in no order of age, and a backlog that is never tried has its oldest first. */
const SAMPLED = 100;

/** For each webhook that a node offers, when the oldest of the messages next in its queue was queued. */
export async function readWebhookLag(ledger: Ledger): Promise<{ name: string; oldest_at_ms: number | null }[]> {
  const duties = new Set((await readNodes(ledger)).flatMap((node) => node.duties));
  const lags = [];
  for (const name of [...duties].filter((duty) => duty.startsWith(DUTY_PREFIX))) {
    const timesMs = (await readPending(ledger, name.slice(DUTY_PREFIX.length), SAMPLED)).map((row) => row.queued_at_ms);
    lags.push({ name, oldest_at_ms: timesMs.length === 0 ? null : Math.min(...timesMs) });
  }
  return lags;
}
