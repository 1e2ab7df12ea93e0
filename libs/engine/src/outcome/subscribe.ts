import { invalidAmong } from '@ksef-pipeline/ledger/invoices/view';
import { assertLease } from '@ksef-pipeline/ledger/leases';
import {
  moveCursor,
  OUTCOMES,
  type OutboxRow,
  type OutcomesPayload,
  openCursor,
  readOutbox,
} from '@ksef-pipeline/ledger/outbox';
import type { Coordinator, Term } from '../nodes/coordinator.ts';
import type { Announcement, Deliver, Subscription, WantedOutcomes } from '../pipeline.ts';
import type { Core } from '../setup.ts';
import { Alarm } from '../timing/alarm.ts';
import { backoffMs } from '../timing/backoff.ts';
import { untilAborted } from '../timing/signals.ts';
import { isFinal } from './outcome.ts';
import { readOutcomes } from './render.ts';

interface Subscriber {
  name: string;
  deliver: Deliver;
  outcomes: WantedOutcomes;
}

const ENTRIES_MAX = 200;
/** About two thousand outcomes. */
const PAYLOAD_CHARS_MAX = 32_000;

export async function subscribe(core: Core, coordinator: Coordinator, subscriber: Subscriber): Promise<Subscription> {
  const { name } = subscriber;
  await core.ledger.write((tx) => openCursor(tx, name));
  coordinator.offer(`outbox:${name}`, (term) => relay(core, subscriber, term));
  return { stop: (drain) => coordinator.withdraw(`outbox:${name}`, drain ?? AbortSignal.abort()) };
}

/** Once stopping, it goes on until the outbox is empty or a delivery fails. */
async function relay(core: Core, { name, deliver, outcomes }: Subscriber, term: Term): Promise<void> {
  const { clock, ledger, log, random, settings } = core;
  const alarm = new Alarm(clock);
  let position = await ledger.write((tx) => openCursor(tx, name));
  const stopListening = ledger.listen('outbox', () => alarm.ring());
  try {
    for (let failures = 0; !term.halted.aborted; ) {
      const rows = withinBudget(await readOutbox(ledger, position, ENTRIES_MAX));
      const last = rows.at(-1);
      if (!last) {
        if (term.stopping.aborted) return;
        await alarm.wait(term.stopping, clock.nowMs() + settings.leaseMs);
        continue;
      }
      const announcements = await announcementsOf(core, rows, outcomes);
      try {
        await untilAborted(deliver(announcements), term.halted);
      } catch (error) {
        failures += 1;
        log.warn({ err: error, subscriber: name }, 'The outbox could not be delivered, and will be tried again');
        if (term.stopping.aborted) return;
        await new Alarm(clock).wait(term.stopping, clock.nowMs() + backoffMs(failures, 250, 30_000, random));
        continue;
      }
      if (term.halted.aborted) return;
      await ledger.write(async (tx) => {
        await assertLease(tx, term.lease);
        await moveCursor(tx, name, last.id);
      });
      failures = 0;
      position = last.id;
    }
  } finally {
    stopListening();
  }
}

function withinBudget(rows: OutboxRow[]): OutboxRow[] {
  let chars = 0;
  return rows.filter((row) => {
    const fits = chars < PAYLOAD_CHARS_MAX;
    chars += row.payload.length;
    return fits;
  });
}

async function announcementsOf(core: Core, rows: OutboxRow[], outcomes: WantedOutcomes): Promise<Announcement[]> {
  const payloads = rows.map((row) => JSON.parse(row.payload));
  const ids = rows.flatMap((row, index) => (row.name === OUTCOMES ? idsOf(payloads[index]) : []));
  const wanted = outcomes === 'none' ? [] : outcomes === 'invalid' ? await invalidAmong(core.ledger, ids) : ids;
  const found = new Map((await readOutcomes(core, wanted)).map((one) => [one.view.id, one]));
  return rows.map(({ id, name, account, at_ms }, index): Announcement => {
    if (name !== OUTCOMES) return { id, type: 'event', name, account, atMs: at_ms, data: payloads[index] };
    const { final, interim } = payloads[index] as OutcomesPayload;
    // An outcome that has been overtaken is left to the entry that announces its successor.
    const current = [
      ...interim.map((id) => found.get(id)).filter((one) => one && !isFinal(one.outcome.status)),
      ...final.map((id) => found.get(id)).filter((one) => one && isFinal(one.outcome.status)),
    ];
    const notices = current.flatMap((one) => {
      return one
        ? { outcome: one.outcome, account: one.view.account, channel: one.view.channel, key: one.view.input_key }
        : [];
    });
    return { id, type: 'outcomes', notices };
  });
}

function idsOf({ final, interim }: OutcomesPayload): number[] {
  return [...interim, ...final];
}
