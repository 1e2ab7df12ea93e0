import type { CallFailure } from '@ksef-pipeline/ksef/call';
import type { FormName, OnlineSession } from '@ksef-pipeline/ksef/ksef';
import type { SessionRow } from '@ksef-pipeline/ledger/schema';
import { insertSession } from '@ksef-pipeline/ledger/sessions';
import type { Sender } from '../send/sender.ts';
import { followSession, markClosing } from '../settle/follow.ts';

export interface WarmSession {
  row: SessionRow;
  /** Its key lives only here, so no other process can add to it. */
  ksef: OnlineSession;
  sent: number;
}

const RENEW_BEFORE_MS = 600_000;
const OPEN_WAIT_MAX_MS = 1000;

/** One open online session for each form that has been used. */
export class WarmSessions {
  readonly #sender: Sender;
  readonly #open = new Map<FormName, WarmSession>();

  constructor(sender: Sender) {
    this.#sender = sender;
  }

  get isEmpty(): boolean {
    return this.#open.size === 0;
  }

  isWarm(form: FormName): boolean {
    const session = this.#open.get(form);
    return session !== undefined && !this.#isSpent(session);
  }

  /** Not for overlapping calls. */
  async get(form: FormName): Promise<WarmSession | CallFailure> {
    const { access, context, ksef, write } = this.#sender;
    const known = this.#open.get(form);
    if (known && !this.#isSpent(known)) return known;
    if (known) await this.retire(known);
    const result = await access.call((options) => ksef.openOnline(form, options), { waitMaxMs: OPEN_WAIT_MAX_MS });
    if (result.kind !== 'done') return result;
    const opened = {
      context,
      form,
      lane: 'online',
      offline: 0,
      state: 'opened',
      reference: result.value.reference,
    } as const;
    const row = await write((tx) => insertSession(tx, { ...opened, opened_at_ms: tx.nowMs }));
    const session = { row, ksef: result.value, sent: 0 };
    this.#open.set(form, session);
    return session;
  }

  /** Replaces sessions that are about to expire, if they were used; an idle one is only closed. */
  async renew(): Promise<void> {
    for (const [form, session] of [...this.#open]) {
      if (this.#isSpent(session)) await (session.sent > 0 ? this.get(form) : this.retire(session));
    }
  }

  /** Closes the session, and settles from its final result whatever in it has no verdict yet. */
  async retire(session: WarmSession): Promise<void> {
    const form = session.row.form as FormName;
    if (this.#open.get(form) !== session) return;
    this.#open.delete(form);
    const closing = await markClosing(this.#sender, session.row);
    this.#sender.following.start(followSession(this.#sender, closing, 'close'));
  }

  async retireAll(): Promise<void> {
    for (const session of [...this.#open.values()]) await this.retire(session);
  }

  #isSpent(session: WarmSession): boolean {
    const { core, limits } = this.#sender;
    return (
      session.sent >= limits().online.invoicesMax || session.ksef.validUntilMs - core.clock.nowMs() < RENEW_BEFORE_MS
    );
  }
}
