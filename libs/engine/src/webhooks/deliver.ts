import { DAY_MS, HOUR_MS } from '@ksef-pipeline/ksef/time-units';
import { readPending } from '@ksef-pipeline/ledger/accounts/deliveries';
import { putRows } from '@ksef-pipeline/ledger/accounts/expiring';
import { assertLease } from '@ksef-pipeline/ledger/leases';
import type { DeliveryRow } from '@ksef-pipeline/ledger/migrations/002-accounts';
import type { Term } from '../nodes/coordinator.ts';
import type { Core } from '../setup.ts';
import { Alarm } from '../timing/alarm.ts';
import { backoffMs } from '../timing/backoff.ts';
import type { Webhook } from './messages.ts';
import { type Attempt, post, signersOf } from './post.ts';

const POSTS_AT_ONCE = 32;
const RETRY_FIRST_MS = 2000;
const RETRY_MAX_MS = HOUR_MS;
const GIVE_UP_AFTER_MS = 72 * HOUR_MS;
const KEPT_MS = { delivered: 7 * DAY_MS, failed: 30 * DAY_MS };
const REST_FIRST_MS = 250;
const REST_MAX_MS = 30_000;

/** Posts one webhook's deliveries as they fall due. Once stopping, it goes on until none is due or a round fails. */
export async function deliverPending(core: Core, webhook: Webhook, term: Term): Promise<void> {
  const { clock, ledger, random, settings } = core;
  const alarm = new Alarm(clock);
  const stopListening = ledger.listen('outbox', () => alarm.ring());
  try {
    for (let failedRounds = 0; !term.halted.aborted; ) {
      const pending = await readPending(ledger, webhook.name, POSTS_AT_ONCE);
      const due = pending.filter((delivery) => (delivery.due_at_ms ?? 0) <= clock.nowMs());
      if (due.length > 0 && (await deliverRound(core, webhook, due, term))) {
        failedRounds = 0;
      } else if (term.stopping.aborted) {
        return;
      } else if (due.length === 0) {
        await alarm.wait(term.stopping, pending[0]?.due_at_ms ?? clock.nowMs() + settings.leaseMs);
      } else if (due.length === POSTS_AT_ONCE) {
        // A receiver that is down is not tried with every message of a long backlog.
        failedRounds += 1;
        const restMs = backoffMs(failedRounds, REST_FIRST_MS, REST_MAX_MS, random);
        await new Alarm(clock).wait(term.stopping, clock.nowMs() + restMs);
      }
    }
  } finally {
    stopListening();
  }
}

/** Says whether any got through. */
async function deliverRound(core: Core, webhook: Webhook, due: DeliveryRow[], term: Term): Promise<boolean> {
  const target = { url: webhook.url, signers: await signersOf(webhook), signal: term.halted };
  const rows = await Promise.all(due.map(async (row) => afterAttempt(core, row, await post(core, target, row))));
  if (term.halted.aborted) return false;
  await core.ledger.write(async (tx) => {
    await assertLease(tx, term.lease);
    await putRows(tx, 'webhook_deliveries', rows);
  });
  const undelivered = rows.filter((row) => row.state !== 'delivered');
  if (undelivered[0]) {
    const given_up = undelivered.filter((row) => row.state === 'failed').length;
    const facts = { webhook: webhook.name, count: undelivered.length, given_up, result: undelivered[0].last_result };
    core.log.warn(facts, 'Webhook messages were not delivered');
  }
  return undelivered.length < rows.length;
}

function afterAttempt({ clock, random }: Core, row: DeliveryRow, attempt: Attempt): DeliveryRow {
  const nowMs = clock.nowMs();
  const tried = { ...row, attempts: row.attempts + 1, last_result: attempt.result };
  if (attempt.isDelivered || nowMs - row.queued_at_ms >= GIVE_UP_AFTER_MS) {
    const state = attempt.isDelivered ? 'delivered' : 'failed';
    return { ...tried, state, due_at_ms: null, expires_at_ms: nowMs + KEPT_MS[state] };
  }
  const waitMs = Math.max(backoffMs(tried.attempts, RETRY_FIRST_MS, RETRY_MAX_MS, random), attempt.retryAfterMs);
  return { ...tried, due_at_ms: nowMs + Math.ceil(Math.min(waitMs, RETRY_MAX_MS)) };
}
