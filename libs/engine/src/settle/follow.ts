import type { CallFailure } from '@ksef-pipeline/ksef/call';
import type { SessionStatus } from '@ksef-pipeline/ksef/ksef';
import { HOUR_MS } from '@ksef-pipeline/ksef/time-units';
import type { InvoiceError } from '@ksef-pipeline/ledger/invoices/status';
import type { SessionRow } from '@ksef-pipeline/ledger/schema';
import { advanceSession, readUnsettled } from '@ksef-pipeline/ledger/sessions';
import type { Sender } from '../send/sender.ts';
import { pollDelayMs } from '../timing/backoff.ts';
import { settleMembers } from './members.ts';
import { abandonSession } from './requeue.ts';
import { settleSession } from './results.ts';
import { holdSession } from './session-hold.ts';
import { unknownVerdict } from './verdict.ts';

/** A batch's parts, while this process still has them. */
export interface Parts {
  upload(): Promise<unknown>;
  release(): Promise<void>;
}

const OPEN = 100;
const UNDER_WAY = [150, 170];
const WITH_RESULTS = [200, 445];
const FAILED_WHOLE = [405, 415, 420, 430, 435, 440, 500];
const TOO_LATE = 21208;
const PART_MISSING = [21205, 21157];
const REUPLOADS_MAX = 3;
/** A status read soon after a close may not show it yet. */
const CLOSE_LAG_MS = 5000;
const HOLD_AFTER_MS = HOUR_MS;
const GIVE_UP_AFTER_MS = 24 * HOLD_AFTER_MS;

export function markClosing(sender: Sender, session: SessionRow): Promise<SessionRow> {
  return sender.write((tx) => advanceSession(tx, session, { state: 'closing', closing_at_ms: tx.nowMs }));
}

/**
 * Takes a session from `closing` to its end, and says whether KSeF processed it. Its invoices go back to the queue
 * only on KSeF's word that the session cannot succeed. `ask` is for a session that may have been closed already.
 */
export async function followSession(
  sender: Sender,
  session: SessionRow,
  first: 'close' | 'ask',
  parts?: Parts,
): Promise<boolean> {
  const follower = new Follower(sender, session, parts);
  const end = await follower.awaitEnd(first).finally(() => follower.releaseParts());
  if (typeof end !== 'string') {
    await settleSession(sender, follower.session, end);
    return true;
  }
  await abandonSession(sender, follower.session, end, 'attempt');
  return false;
}

class Follower {
  session: SessionRow;
  readonly #sender: Sender;
  #parts: Parts | undefined;
  #reuploads = 0;
  /** When the wait began, on this process's clock: the ledger's may be another. */
  #sinceMs: number;
  #silentSinceMs: number | undefined;

  constructor(sender: Sender, session: SessionRow, parts: Parts | undefined) {
    this.#sender = sender;
    this.session = session;
    this.#parts = parts;
    this.#sinceMs = sender.core.clock.nowMs();
  }

  /** The status that has the results, or why there will be none. */
  async awaitEnd(first: 'close' | 'ask'): Promise<SessionStatus | string> {
    const { access, core, halted, ksef } = this.#sender;
    const reference = this.session.reference as string;
    let isOpen = first === 'close';
    for (let mustWait = isOpen; ; mustWait = true) {
      const hopeless = isOpen ? await this.#close(reference) : undefined;
      const firstPollMs = 25 + this.session.invoice_count / 50;
      if (mustWait) await core.clock.sleep(pollDelayMs(this.#ageMs(), firstPollMs), halted);
      const answer = await access.persist((options) => ksef.sessionStatus(reference, options));
      if (answer.kind !== 'done') {
        isOpen = this.session.state === 'closing';
        if (await this.#noteSilence(answer)) return 'KSeF has said nothing of the session for a day';
        continue;
      }
      this.#silentSinceMs = undefined;
      const status = answer.value;
      const { code, description } = status;
      if (code === OPEN && hopeless) return hopeless;
      isOpen = code === OPEN && (this.session.state === 'closing' || this.#ageMs() > CLOSE_LAG_MS);
      if (code !== OPEN) await this.#markClosed();
      // A failed session that counts a success is read like any other: that invoice must not be sent again.
      if (WITH_RESULTS.includes(code) || (FAILED_WHOLE.includes(code) && status.successfulCount)) return status;
      if (FAILED_WHOLE.includes(code))
        return `KSeF ended the session with ${code}: ${[description, ...status.details].join(' ')}`;
      if (code === OPEN || UNDER_WAY.includes(code)) this.session = await holdSession(this.#sender, this.session, null);
      else await this.#hold('unknown_status', `${code} (${description})`, code);
    }
  }

  async releaseParts(): Promise<void> {
    const parts = this.#parts;
    this.#parts = undefined;
    await parts?.release();
  }

  /** Gives KSeF's reason if it says that this session can never be closed. Any other failure waits for the status. */
  async #close(reference: string): Promise<string | undefined> {
    const { access, ksef, write } = this.#sender;
    const close = this.session.lane === 'batch' ? ksef.closeBatch : ksef.closeOnline;
    const result = await access.call((options) => close(reference, options));
    if (result.kind === 'done') await this.#markClosed();
    if (result.kind !== 'refused' || this.session.lane !== 'batch') return undefined;
    const reason = `KSeF refused to close the session with ${result.code}: ${result.message}`;
    if (!PART_MISSING.includes(result.code)) return result.code === TOO_LATE ? reason : undefined;
    if (!this.#parts || this.#reuploads === REUPLOADS_MAX) return reason;
    this.#reuploads += 1;
    await this.#parts.upload();
    // A new holder lacks the parts and may have requeued the invoices, so only the holder may close the mended batch.
    await write(async () => {});
    return undefined;
  }

  async #markClosed(): Promise<void> {
    if (this.session.state !== 'closing') return;
    const { core, write } = this.#sender;
    this.#sinceMs = core.clock.nowMs();
    this.session = await write((tx) =>
      advanceSession(tx, this.session, { state: 'processing', closed_at_ms: tx.nowMs }),
    );
    await this.releaseParts();
  }

  /** True once KSeF has given no status for so long that the invoices are left to a person. */
  async #noteSilence(failure: CallFailure): Promise<boolean> {
    const { core } = this.#sender;
    this.#silentSinceMs ??= core.clock.nowMs();
    const silentMs = core.clock.nowMs() - this.#silentSinceMs;
    const said = 'message' in failure ? `"${failure.message}"` : '429';
    const ksefCode = failure.kind === 'refused' ? failure.code : null;
    if (silentMs > HOLD_AFTER_MS) await this.#hold('session_unreadable', said, ksefCode);
    // Only KSeF's own refusal counts: an outage of any length is waited out.
    if (silentMs < GIVE_UP_AFTER_MS || ksefCode === null) return false;
    const to = unknownVerdict(`KSeF has answered ${said} for session ${this.session.reference} for a day.`, ksefCode);
    const members = await readUnsettled(core.ledger, this.session.id);
    await settleMembers(
      this.#sender,
      this.session,
      members.map(({ id }) => ({ id, to })),
    );
    return true;
  }

  async #hold(code: string, said: string, ksefCode: number | null): Promise<void> {
    const message =
      `KSeF answers ${said} for session ${this.session.reference}, which is no verdict. ` +
      'It may hold these invoices, so they are not sent again; the session is still being asked about.';
    const error: InvoiceError = { code, message, details: { ksef_code: ksefCode } };
    this.session = await holdSession(this.#sender, this.session, error);
  }

  #ageMs(): number {
    return this.#sender.core.clock.nowMs() - this.#sinceMs;
  }
}
