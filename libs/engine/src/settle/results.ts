import type { InvoiceStatus, SessionStatus, UpoEntry } from '@ksef-pipeline/ksef/ksef';
import { HOUR_MS } from '@ksef-pipeline/ksef/time-units';
import type { SessionRow } from '@ksef-pipeline/ledger/schema';
import { advanceSession, readUnsettled } from '@ksef-pipeline/ledger/sessions';
import type { Sender } from '../send/sender.ts';
import { pollDelayMs } from '../timing/backoff.ts';
import { type MemberVerdict, settleMembers } from './members.ts';
import { retried } from './requeue.ts';
import { holdSession } from './session-hold.ts';
import { type Ask, fetchList, fetchUpo } from './session-reads.ts';
import { accepted, isPending, unknownVerdict, verdictOf } from './verdict.ts';

/** After this the UPO or the failed list is overdue, and the full list is worth its cost. */
const OVERDUE_MS = 600_000;
const INCOMPLETE_MS = HOUR_MS;

/**
 * Settles a processed session: its accepted invoices from the UPO, and the rest from the failed list. Both can lag
 * behind the status, so they are read until every member has its verdict and the UPO is kept.
 */
export async function settleSession(sender: Sender, processing: SessionRow, first: SessionStatus): Promise<void> {
  const { access, core, halted, ksef } = sender;
  const reference = processing.reference as string;
  const results = new Results(sender, processing);
  const startedAtMs = core.clock.nowMs();
  let session = processing;
  let status = first;
  while (!(await results.read(status, core.clock.nowMs() - startedAtMs > OVERDUE_MS))) {
    const ageMs = core.clock.nowMs() - startedAtMs;
    if (ageMs > INCOMPLETE_MS) {
      const message = `KSeF has processed session ${reference}, but its results are incomplete. They are still being asked for.`;
      session = await holdSession(sender, session, { code: 'results_incomplete', message, details: null });
    }
    await core.clock.sleep(pollDelayMs(ageMs, 250), halted);
    const answer = await access.persist((options) => ksef.sessionStatus(reference, options));
    if (answer.kind === 'done' && answer.value.code === status.code) status = answer.value;
  }
  const ended = { state: 'settled', ksef_status: status.code, hold: null } as const;
  await sender.write((tx) => advanceSession(tx, session, { ...ended, ended_at_ms: tx.nowMs }));
  const counts = { accepted: status.successfulCount, failed: status.failedCount };
  sender.log.info({ session: reference, lane: session.lane, ...counts }, 'A session is settled');
}

class Results {
  readonly #sender: Sender;
  readonly #session: SessionRow;
  readonly #ask: Ask;
  /** How many accepted invoices the UPO names, once it is kept whole. */
  #upoCount: number | undefined;

  constructor(sender: Sender, session: SessionRow) {
    this.#sender = sender;
    this.#session = session;
    this.#ask = (call) => sender.access.persist(call);
  }

  /** One round of reading. True once nothing is left to wait for. */
  async read(status: SessionStatus, isOverdue: boolean): Promise<boolean> {
    const reference = this.#session.reference as string;
    const hasUpo = status.code === 200;
    const isUpoOwed = hasUpo && this.#upoCount === undefined;
    const upo = isUpoOwed ? await fetchUpo(this.#sender, this.#ask, reference, status) : undefined;
    const members = await this.#members();
    if (upo) await this.#settleAccepted(members, upo, status);
    const awaitsUpo = hasUpo && this.#upoCount === undefined;
    if (members.size === 0) return !awaitsUpo;
    if (awaitsUpo && !isOverdue) return false;

    const failedOnly = !isOverdue && (hasUpo || !status.successfulCount);
    const isListEmpty = failedOnly && hasUpo && status.failedCount === 0;
    const listed = isListEmpty ? [] : await fetchList(this.#sender, this.#ask, reference, failedOnly);
    const ended = listed.filter((entry) => !isPending(entry));
    await this.#settleListed(members, ended);
    if (members.size === 0) return !awaitsUpo;

    const accounted = ended.length + (failedOnly ? (this.#upoCount ?? 0) : 0);
    const counted = (status.successfulCount ?? 0) + (status.failedCount ?? 0);
    const hasCounts = status.successfulCount !== null || status.failedCount !== null;
    if (!hasCounts || accounted !== counted || counted !== (status.invoiceCount ?? counted)) return false;
    await this.#settleAbsent([...members.values()], status);
    return !awaitsUpo;
  }

  async #settleAccepted(members: Map<string, number>, entries: UpoEntry[], status: SessionStatus): Promise<void> {
    await settleMembers(this.#sender, this.#session, takeAccepted(entries, members));
    if (entries.length >= (status.successfulCount ?? 0)) this.#upoCount = entries.length;
  }

  /** Takes the settled ones out of `members`. Entries may lack the number, so the hash joins; for one hash a 200 wins. */
  async #settleListed(members: Map<string, number>, entries: InvoiceStatus[]): Promise<void> {
    const verdicts: MemberVerdict[] = [];
    for (const entry of entries.toSorted((a, b) => Number(b.code === 200) - Number(a.code === 200))) {
      const id = members.get(entry.hash);
      if (id !== undefined) verdicts.push({ id, to: (invoice, nowMs) => verdictOf(entry, invoice, nowMs) });
      members.delete(entry.hash);
    }
    await settleMembers(this.#sender, this.#session, inIdOrder(verdicts));
  }

  /** The counts add up without these. An online send was lost on its way; a batch has no such excuse. */
  async #settleAbsent(ids: number[], status: SessionStatus): Promise<void> {
    const what = `KSeF's results for session ${this.#session.reference} do not name this invoice.`;
    const to: MemberVerdict['to'] =
      this.#session.lane === 'online'
        ? (invoice, nowMs) => retried(invoice, what, nowMs)
        : unknownVerdict(what, status.code);
    await settleMembers(
      this.#sender,
      this.#session,
      ids.map((id) => ({ id, to })),
    );
  }

  async #members(): Promise<Map<string, number>> {
    await this.#sender.core.rightOfWay.yield();
    const members = await readUnsettled(this.#sender.core.ledger, this.#session.id);
    return new Map(members.map(({ hash, id }) => [hash, id]));
  }
}

/** Takes them out of `members`. */
function takeAccepted(entries: UpoEntry[], members: Map<string, number>): MemberVerdict[] {
  const verdicts: MemberVerdict[] = [];
  for (const entry of entries) {
    const id = members.get(entry.hash);
    if (id !== undefined) verdicts.push({ id, to: accepted(entry) });
    members.delete(entry.hash);
  }
  return inIdOrder(verdicts);
}

/** Neighbouring rows share pages, and producers hear in the order that they sent. */
function inIdOrder(verdicts: MemberVerdict[]): MemberVerdict[] {
  return verdicts.sort((a, b) => a.id - b.id);
}
