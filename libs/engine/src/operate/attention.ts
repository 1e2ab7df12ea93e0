import { HOUR_MS } from '@ksef-pipeline/ksef/time-units';
import { readNodes } from '@ksef-pipeline/ledger/leases';
import type { Ledger } from '@ksef-pipeline/ledger/ledger';
import { readLiveSessions } from '@ksef-pipeline/ledger/sessions';
import { ACCESS_HOLDS, senderDuty } from '../send/context-holds.ts';
import type { Core, Seller } from '../setup.ts';
import type { LedgerStatus, SellerStatus } from '../status.ts';
import { counted, lasting } from '../words.ts';
import type { InvoiceFilter } from './filter.ts';
import type { Facts } from './overview.ts';
import type { ProblemGroup } from './problems.ts';
import { upkeepConcerns } from './upkeep-concerns.ts';

/** Something that an operator should know, in plain words. */
export interface Concern {
  /** Also the name of its section in the runbook. */
  kind: (typeof CONCERN_KINDS)[number];
  /** `critical` and `warning` need a person. A `notice` should pass by itself. */
  severity: (typeof SEVERITIES)[number];
  title: string;
  /** The cause, and what to do. */
  detail: string;
  seller?: string;
  /** Chooses the invoices concerned. */
  filter?: InvoiceFilter;
}

export const CONCERN_KINDS = [
  ...(['seller_held', 'paused', 'no_sender', 'outage', 'throttled', 'session_stuck', 'overdue', 'at_risk'] as const),
  ...(['held', 'unresolved', 'outbox_lag', 'archive_lag', 'reconcile', 'sync', 'certificate', 'storage'] as const),
];
export const SEVERITIES = ['critical', 'warning', 'notice'] as const;

export type Watcher = Pick<Core, 'ledger' | 'clock'> & {
  sellers: Seller[];
  settings: Pick<Core['settings'], 'freeBytesMin'>;
};

const QUEUE_PATIENCE_MS = 900_000;
const OUTAGE_PATIENCE_MS = 1_800_000;
const SESSION_PATIENCE_MS = HOUR_MS;

/** The gravest first. */
export async function findConcerns(core: Watcher, facts: Facts): Promise<Concern[]> {
  const nowMs = core.clock.nowMs();
  const concerns = [
    ...facts.sellers.flatMap((seller) => [...ofHold(seller), ...ofOutage(seller, nowMs), ...ofBlocks(seller)]),
    ...(await ofSenders(core.ledger, facts, nowMs)),
    ...ofDeadlines(facts, nowMs),
    ...(await ofSessions(core.ledger, nowMs)),
    ...facts.problems.flatMap(ofProblem),
    ...(await upkeepConcerns(core, facts)),
  ];
  return concerns.sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
}

export function needsPerson(concern: Concern): boolean {
  return concern.severity !== 'notice';
}

function ofHold({ context: seller, hold, invoices }: SellerStatus): Concern[] {
  if (!hold) return [];
  const waiting = `${counted(invoices.held, 'invoice')} held`;
  const about = { seller, detail: hold.message, filter: { seller, status: ['held' as const] } };
  if (hold.code === 'paused') {
    return [{ kind: 'paused', severity: 'warning', title: `Sending is paused for ${seller}: ${waiting}`, ...about }];
  }
  const isAccess = ACCESS_HOLDS.includes(hold.code);
  if (!isAccess && invoices.held === 0) return [];
  const cause = hold.code === 'credentials' ? 'KSeF refuses the credentials of' : 'Nothing can be sent for';
  const detail = isAccess ? `${hold.message} Once that is put right, resume the seller to try at once.` : hold.message;
  return [{ kind: 'seller_held', severity: 'critical', title: `${cause} ${seller}: ${waiting}`, ...about, detail }];
}

function ofOutage({ context: seller, outage_since }: SellerStatus, nowMs: number): Concern[] {
  if (outage_since === null) return [];
  const forMs = nowMs - Date.parse(outage_since);
  const title = `KSeF has not answered ${seller} for ${lasting(forMs)}`;
  const detail = 'Invoices are kept, and go as soon as it answers. Run `doctor` to rule out the network and the proxy.';
  return [{ kind: 'outage', severity: forMs > OUTAGE_PATIENCE_MS ? 'critical' : 'notice', title, detail, seller }];
}

function ofBlocks({ context: seller, budgets }: SellerStatus): Concern[] {
  return Object.entries(budgets).flatMap(([group, { blocked_until }]): Concern[] => {
    if (blocked_until === null) return [];
    const title = `KSeF has blocked ${group} calls of ${seller} until ${blocked_until}`;
    const detail = 'Other software of the same company may be spending the same budget. Sending goes on after that.';
    return [{ kind: 'throttled', severity: 'notice', title, detail, seller }];
  });
}

async function ofSenders(ledger: Ledger, { sellers }: LedgerStatus, nowMs: number): Promise<Concern[]> {
  const live = (await readNodes(ledger)).filter((node) => node.expiresAtMs > nowMs);
  const offered = new Set(live.flatMap((node) => node.duties));
  const count = sellers
    .filter(({ context }) => !offered.has(senderDuty(context)))
    .reduce((sum, { invoices }) => sum + invoices.queued + invoices.sending, 0);
  if (count === 0) return [];
  const title = `No running process sends for ${counted(count, 'waiting invoice')}`;
  const detail = "Start `serve` with the seller's credentials.";
  return [{ kind: 'no_sender', severity: 'critical', title, detail, filter: { status: ['queued', 'sending'] } }];
}

function ofDeadlines({ deadlines, invoices, unresolved, oldest_waiting }: LedgerStatus, nowMs: number): Concern[] {
  // An invoice that arrives late and is leaving at the usual pace needs nobody.
  const waitedMs = oldest_waiting ? nowMs - Date.parse(oldest_waiting.received_at) : 0;
  const isFlowing = unresolved === 0 && invoices.held === 0 && waitedMs < QUEUE_PATIENCE_MS;
  const concerns: Concern[] = [];
  const detail = 'Waiting invoices and unresolved failures are still owed to KSeF. Send, mend or dismiss them.';
  if (deadlines.overdue_through !== null) {
    const filter = { owed: true, issued_to: deadlines.overdue_through };
    const title = `${counted(deadlines.overdue, 'invoice')} past the legal deadline`;
    concerns.push({ kind: 'overdue', severity: isFlowing ? 'notice' : 'critical', title, detail, filter });
  }
  if (deadlines.at_risk_through !== null) {
    const filter = { owed: true, issued_to: deadlines.at_risk_through };
    const title = `${counted(deadlines.at_risk, 'invoice')} within 12 hours of the legal deadline, ${deadlines.next}`;
    concerns.push({ kind: 'at_risk', severity: isFlowing ? 'notice' : 'warning', title, detail, filter });
  }
  return concerns;
}

async function ofSessions(ledger: Ledger, nowMs: number): Promise<Concern[]> {
  return (await readLiveSessions(ledger)).flatMap((session): Concern[] => {
    const forMs = nowMs - (session.closing_at_ms ?? nowMs);
    if (forMs < SESSION_PATIENCE_MS) return [];
    const title = `KSeF has been processing session ${session.reference} for ${lasting(forMs)}`;
    const detail =
      `It may hold the ${counted(session.invoice_count, 'invoice')}, so nothing is sent again, and the session is ` +
      "still being asked about. Give the reference to the Ministry's help desk if it goes on.";
    const about = { seller: session.context, filter: { batch: String(session.id) } };
    return [{ kind: 'session_stuck', severity: 'warning', title, detail, ...about }];
  });
}

/** A seller's hold is told for that seller, and not again here. */
function ofProblem({ status, code, message, count, needs_person, filter, actions }: ProblemGroup): Concern[] {
  if (!needs_person || actions.includes('resume')) return [];
  const kind = status === 'held' ? 'held' : 'unresolved';
  const what = status === 'conflict' ? 'in conflict' : status;
  const detail = count === 1 ? message : `For example: ${message}`;
  return [{ kind, severity: 'warning', title: `${counted(count, 'invoice')} ${what}: ${code}`, detail, filter }];
}
