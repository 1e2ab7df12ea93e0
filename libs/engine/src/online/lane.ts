import type { Place } from '@ksef-pipeline/ksef/call';
import type { FormName } from '@ksef-pipeline/ksef/ksef';
import { readInvoices } from '@ksef-pipeline/ledger/invoices/claims';
import { readQueueHead } from '@ksef-pipeline/ledger/invoices/queue';
import { transition } from '@ksef-pipeline/ledger/invoices/transition';
import type { Tx } from '@ksef-pipeline/ledger/ledger';
import type { InvoiceRow } from '@ksef-pipeline/ledger/schema';
import { joinOnlineSession } from '@ksef-pipeline/ledger/sessions';
import { RECHECK_MS } from '../budget/budgets.ts';
import { currentOf } from '../intake/readmit.ts';
import { ONLINE_QUEUE } from '../send/queues.ts';
import type { Sender } from '../send/sender.ts';
import { requeued } from '../settle/requeue.ts';
import { NEVER } from '../timing/alarm.ts';
import { backoffMs } from '../timing/backoff.ts';
import { untilAborted } from '../timing/signals.ts';
import { TaskGroup } from '../timing/task-group.ts';
import { fallBack } from './offline.ts';
import { OnlineSends } from './send.ts';
import { type WarmSession, WarmSessions } from './warm-sessions.ts';

interface Boarded {
  invoice: InvoiceRow;
  place: Place;
}

const PAGE_INVOICES = 1000;
/** Long enough to sit out the window of a second, and no longer: someone is waiting. */
const PLACE_WAIT_MAX_MS = 1100;
const KEEP_WARM_EVERY_MS = 90_000;

/** Sends urgent invoices and technical corrections one by one. What cannot go at once boards the next batch. */
export class OnlineLane {
  readonly #sender: Sender;
  readonly #sessions: WarmSessions;
  readonly #sends: OnlineSends;
  readonly #inFlight: TaskGroup;
  #failures = 0;
  #underWay = 0;

  constructor(sender: Sender) {
    this.#sender = sender;
    this.#sessions = new WarmSessions(sender);
    this.#sends = new OnlineSends(sender, this.#sessions);
    this.#inFlight = new TaskGroup((error) => sender.sending.start(Promise.reject(error)));
  }

  async run(): Promise<void> {
    const { core, halted, stopping } = this.#sender;
    const alarm = this.#sender.alarm();
    for (let warmAtMs = core.clock.nowMs() + KEEP_WARM_EVERY_MS; !stopping.aborted; ) {
      const retryAtMs = await this.#sendQueued();
      if (core.clock.nowMs() >= warmAtMs) {
        warmAtMs = core.clock.nowMs() + KEEP_WARM_EVERY_MS;
        await this.#keepWarm();
      }
      await alarm.wait(stopping, Math.min(retryAtMs, this.#sessions.isEmpty ? NEVER : warmAtMs));
    }
    await untilAborted(this.#inFlight.ended(), halted);
    if (!halted.aborted) await this.#sessions.retireAll();
    await this.#inFlight.ended();
  }

  /** Gives the time at which to try what is left. */
  async #sendQueued(): Promise<number> {
    const { access, context, core, state, stopping } = this.#sender;
    const queued = await readQueueHead(core.ledger, context, ONLINE_QUEUE, PAGE_INVOICES);
    if (queued.length === 0) return NEVER;
    if (state().paused) {
      await fallBack(
        core,
        queued.map((invoice) => invoice.id),
      );
      return NEVER;
    }
    // Only the very first invoice waits for the limits; later ones go by those last read.
    if (state().limits === null) await access.refreshLimits();
    for (const [index, invoice] of queued.entries()) {
      if (stopping.aborted) return NEVER;
      const retryAtMs = await this.#start(invoice);
      if (retryAtMs !== undefined) return this.#divert(queued.slice(index), retryAtMs);
    }
    this.#inFlight.start(access.refreshLimits());
    return 0;
  }

  /** Undefined once the invoice is on its way; otherwise when the lane may be usable again. */
  async #start(invoice: InvoiceRow): Promise<number | undefined> {
    const { access, budget, core, halted } = this.#sender;
    const { clock } = core;
    const form = invoice.form as FormName;
    if (!access.maySend) return clock.nowMs() + KEEP_WARM_EVERY_MS;
    // No session is opened for an invoice that could not use it.
    const waitMs = this.#sessions.isWarm(form) ? 0 : await budget.waitMs('invoiceSend');
    if (waitMs > PLACE_WAIT_MAX_MS) return clock.nowMs() + Math.min(waitMs, RECHECK_MS);
    for (const giveUpAtMs = clock.nowMs() + PLACE_WAIT_MAX_MS; ; ) {
      const session = await this.#sessions.get(form);
      this.#failures = 'kind' in session ? this.#failures + 1 : 0;
      if ('kind' in session) return clock.nowMs() + backoffMs(this.#failures, 1000, 300_000, core.random);
      const boarding = await this.#sender.write((tx) => this.#board(tx, session, invoice.id));
      if (boarding && 'place' in boarding) this.#send(session, boarding);
      if (!boarding || 'place' in boarding) return undefined;
      if (boarding.resumeAtMs > giveUpAtMs) return boarding.resumeAtMs;
      await clock.sleep(Math.max(1, boarding.resumeAtMs - clock.nowMs()), halted);
    }
  }

  /**
   * The invoice is written into the session before it is sent, so a crash cannot lose track of it. Its place in the
   * budget shares that commit. Undefined if it has left the queue, or the session has begun to close.
   */
  async #board(tx: Tx, session: WarmSession, id: number): Promise<Boarded | { resumeAtMs: number } | undefined> {
    const [invoice] = await readInvoices(tx, [id]);
    if (invoice?.queue !== ONLINE_QUEUE) return undefined;
    const place = await this.#sender.budget.takeIn(tx, 'invoiceSend');
    if ('resumeAtMs' in place) return place;
    if (await joinOnlineSession(tx, session.row, invoice)) return { invoice, place };
    place.finish();
    return undefined;
  }

  #send(session: WarmSession, { invoice, place }: Boarded): void {
    session.sent += 1;
    this.#underWay += 1;
    const sent = this.#sends.send(session, invoice, place).finally(() => {
      if (--this.#underWay === 0) this.#sender.core.rightOfWay.release();
    });
    this.#inFlight.start(sent);
  }

  /** Technical corrections have no other way, and stay. */
  async #divert(invoices: InvoiceRow[], retryAtMs: number): Promise<number> {
    const ids = invoices.filter((invoice) => invoice.corrects_hash === null).map((invoice) => invoice.id);
    if (ids.length === 0) return retryAtMs;
    // First, so that a fallback is in the offline queue before a batch can take it.
    await fallBack(this.#sender.core, ids);
    await this.#sender.write(async (tx) => {
      const queued = (await readInvoices(tx, ids)).filter((invoice) => invoice.queue === ONLINE_QUEUE);
      await transition(
        tx,
        queued.map((invoice) => ({ invoice: currentOf(invoice), to: requeued(invoice), note: 'to_batch' })),
      );
    });
    if (this.#underWay === 0) this.#sender.core.rightOfWay.release();
    return 0;
  }

  async #keepWarm(): Promise<void> {
    const { access, ksef } = this.#sender;
    if (this.#sessions.isEmpty || !access.isAvailable) return;
    this.#inFlight.start(access.call((options) => ksef.logIn(options), { waitMaxMs: 0 }));
    await this.#sessions.renew();
  }
}
