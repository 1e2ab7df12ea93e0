import type { CallFailure, CallOptions, Place } from '@ksef-pipeline/ksef/call';
import type { InvoiceStatus } from '@ksef-pipeline/ksef/ksef';
import type { InvoiceRow } from '@ksef-pipeline/ledger/schema';
import { readBody } from '@ksef-pipeline/ledger/segments';
import type { Sender } from '../send/sender.ts';
import { type MemberVerdict, settleMembers } from '../settle/members.ts';
import { requeued, retried } from '../settle/requeue.ts';
import { isPending, rejected, verdictOf } from '../settle/verdict.ts';
import { fallBack } from './offline.ts';
import type { WarmSession, WarmSessions } from './warm-sessions.ts';

/** The session is full, unknown, closed, or lost in maintenance. */
const SESSION_UNUSABLE = [21155, 21173, 21180, 21184];
const CORRECTION_REFUSED = [21166, 21167];
const POLL_STEP_MS = 2;
const POLL_PLACE_WAIT_MAX_MS = 5000;
const PLACE_LEAD_MS = 100;
/** Past this the session's own result is the cheaper way to the verdict. */
const POLLING_MAX_MS = 60_000;

/** Sends single invoices, and learns how long KSeF takes so that the first question about one is usually the last. */
export class OnlineSends {
  readonly #sender: Sender;
  readonly #sessions: WarmSessions;
  #expectedMs = 0;
  #hitsInARow = 0;

  constructor(sender: Sender, sessions: WarmSessions) {
    this.#sender = sender;
    this.#sessions = sessions;
  }

  async send(session: WarmSession, invoice: InvoiceRow, place: Place): Promise<void> {
    const { access, core, ksef } = this.#sender;
    const bytes = await readBody(core.ledger, invoice);
    const online = { bytes, hash: invoice.hash, offline: invoice.offline === 1, correctsHash: invoice.corrects_hash };
    const result = await access.call((options) => ksef.sendOnline(session.ksef, online, options), {
      place,
      waitMaxMs: 0,
    });
    if (result.kind !== 'done') return this.#recover(session, invoice, result);
    const status = await this.#awaitVerdict(session, result.value.reference);
    if (status?.hash !== invoice.hash) return this.#giveUp(session, invoice);
    await this.#settle(session, invoice, (current, nowMs) => verdictOf(status, current, nowMs));
    await access.confirm();
  }

  async #recover(session: WarmSession, invoice: InvoiceRow, failure: CallFailure): Promise<void> {
    if (failure.kind === 'unknown' && !failure.unsent) return this.#giveUp(session, invoice);
    if (failure.kind === 'refused' && CORRECTION_REFUSED.includes(failure.code)) {
      const remedy = 'A technical correction is taken once, and only for an offline invoice that KSeF rejected.';
      return this.#settle(session, invoice, (current) => rejected(current, failure.code, [failure.message], remedy));
    }
    if (failure.kind === 'refused' && SESSION_UNUSABLE.includes(failure.code)) {
      await this.#sessions.retire(session);
      // A new session gets one chance at it.
      if (invoice.attempts === 0) {
        return this.#settle(session, invoice, (current) => ({
          ...requeued(current),
          queue: invoice.queue,
          attempts: 1,
        }));
      }
    }
    await fallBack(this.#sender.core, [invoice.id]);
    await this.#settle(session, invoice, (current, nowMs) =>
      failure.kind === 'refused'
        ? retried(current, `KSeF answered ${failure.code}: ${failure.message}`, nowMs)
        : requeued(current),
    );
  }

  /** KSeF may hold it. Lists lag, so only the closed session's final result can tell. */
  async #giveUp(session: WarmSession, invoice: InvoiceRow): Promise<void> {
    await fallBack(this.#sender.core, [invoice.id]);
    await this.#sessions.retire(session);
  }

  #settle(session: WarmSession, invoice: InvoiceRow, to: MemberVerdict['to']): Promise<void> {
    return settleMembers(this.#sender, session.row, [{ id: invoice.id, to }]);
  }

  async #awaitVerdict(session: WarmSession, reference: string): Promise<InvoiceStatus | undefined> {
    const { access, core, ksef } = this.#sender;
    const sentAtMs = core.clock.nowMs();
    const ask = (options: CallOptions) => ksef.invoiceStatus(session.ksef.reference, reference, options);
    let waitMs = Math.round(this.#expectedMs);
    // When the question was meant to be asked: a delay of our own says nothing of KSeF.
    let dueAfterMs = waitMs;
    for (let polls = 0; core.clock.nowMs() + waitMs - sentAtMs < POLLING_MAX_MS; polls++) {
      const place = await this.#placeAfter(waitMs);
      if (!place) break;
      const askedAfterMs = core.clock.nowMs() - sentAtMs;
      const result = await access.call(ask, { place, waitMaxMs: POLL_PLACE_WAIT_MAX_MS });
      if (result.kind === 'throttled' || result.kind === 'denied') break;
      if (result.kind === 'done' && !isPending(result.value)) {
        this.#learn(polls === 0, dueAfterMs);
        return result.value;
      }
      waitMs = Math.ceil(Math.max(POLL_STEP_MS, this.#expectedMs / 50) * 3 ** polls);
      dueAfterMs = askedAfterMs + waitMs;
    }
    return undefined;
  }

  /**
   * Taking a place costs a commit, which is made while there is a wait anyway. Undefined if the budget has none, or the
   * breaker is open: a call that has a place does not look at it.
   */
  async #placeAfter(waitMs: number): Promise<Place | undefined> {
    const { access, budget, core, halted } = this.#sender;
    const atMs = core.clock.nowMs() + waitMs;
    if (waitMs > PLACE_LEAD_MS && access.isAvailable) await core.clock.sleep(waitMs - PLACE_LEAD_MS, halted);
    if (!access.isAvailable) return undefined;
    const place = await budget.take('invoiceStatus', { waitMaxMs: POLL_PLACE_WAIT_MAX_MS, signal: halted });
    if ('resumeAtMs' in place) return undefined;
    // Too short to need the signal, and the call finishes the place even if that has aborted.
    if (atMs > core.clock.nowMs()) await core.clock.sleep(Math.min(atMs - core.clock.nowMs(), PLACE_LEAD_MS));
    return place;
  }

  /** One slow invoice must not slow the next ones much, so the guess rises in steps, and sinks ever faster while it holds. */
  #learn(wasFirstPoll: boolean, dueAfterMs: number): void {
    this.#hitsInARow = wasFirstPoll ? this.#hitsInARow + 1 : 0;
    this.#expectedMs = wasFirstPoll
      ? this.#expectedMs * (1 - Math.min(0.003 * this.#hitsInARow, 0.1))
      : Math.min(dueAfterMs, this.#expectedMs * 2 + 100);
  }
}
