import { legalDeadlineMs } from '@ksef-pipeline/invoice/deadline';
import { HOUR_MS } from '@ksef-pipeline/ksef/time-units';
import { groupBy } from '@ksef-pipeline/ledger/bulk';
import { countCalls, readBlocks } from '@ksef-pipeline/ledger/calls';
import { type ContextState, readContexts } from '@ksef-pipeline/ledger/contexts';
import { countOwedByDate, countUnresolved, oldestWaiting } from '@ksef-pipeline/ledger/invoices/owed';
import { readTallies } from '@ksef-pipeline/ledger/invoices/tallies';
import type { Sql } from '@ksef-pipeline/ledger/ledger';
import { countUnsettled, readLiveSessions } from '@ksef-pipeline/ledger/sessions';
import { rateOf } from './budget/budgets.ts';
import { storedLimits } from './budget/stored-limits.ts';
import { readAnnouncements } from './outcome/announcements.ts';
import { type OutcomeError, STATUSES, type Status } from './outcome/outcome.ts';
import { PAUSED } from './outcome/render.ts';
import { isoTime } from './timing/iso-time.ts';

type Counts = Record<Status, number>;

export interface BudgetLeft {
  /** Null where KSeF sets no limit. */
  per_hour: number | null;
  left: number | null;
  blocked_until: string | null;
}

export interface SellerStatus {
  context: string;
  invoices: Counts;
  paused: boolean;
  hold: OutcomeError | null;
  outage_since: string | null;
  budgets: Record<string, BudgetLeft>;
}

/** Of invoices still owed to KSeF. One is at risk in the last 12 hours before its deadline. */
interface Deadlines {
  at_risk: number;
  overdue: number;
  next: string | null;
  /** The latest date of issue among those at risk, and among those overdue. */
  at_risk_through: string | null;
  overdue_through: string | null;
  /** The dates of issue whose deadlines come first. */
  days: { issue_date: string; deadline: string; count: number }[];
}

export interface LedgerStatus {
  invoices: Counts;
  /** Failed, and neither replaced nor dismissed. */
  unresolved: number;
  oldest_waiting: { id: string; received_at: string } | null;
  deadlines: Deadlines;
  sellers: SellerStatus[];
}

/** Invoices that a hold on their context or session stops, with the status under which they are stored. */
export interface Stoppage {
  context: string;
  by: 'context' | 'session';
  status: 'queued' | 'sending';
  count: number;
  error: OutcomeError;
}

const SHOWN_GROUPS = [
  'batchSession',
  'invoiceSend',
  'invoiceStatus',
  'sessionMisc',
  'sessionInvoiceList',
  'invoiceDownload',
];
const DAYS_SHOWN = 10;
const AT_RISK_MS = 12 * HOUR_MS;

export async function readStatus(ledger: Sql, nowMs: number): Promise<LedgerStatus> {
  const contexts = await readContexts(ledger);
  const counts = await countsByContext(ledger, contexts);
  const budgetsOf = await budgetReader(ledger, nowMs);
  const invoices = noCounts();
  for (const own of counts.values()) for (const status of STATUSES) invoices[status] += own[status];
  const oldest = await oldestWaiting(ledger);
  return {
    invoices,
    unresolved: await countUnresolved(ledger),
    oldest_waiting: oldest ? { id: String(oldest.id), received_at: isoTime(oldest.received_at_ms) } : null,
    deadlines: await readDeadlines(ledger, nowMs),
    sellers: contexts
      .toSorted((a, b) => (a.context < b.context ? -1 : 1))
      .map((state) => ({
        context: state.context,
        invoices: counts.get(state.context) ?? noCounts(),
        paused: state.paused === 1,
        hold: holdOf(state),
        outage_since: isoTime(state.outage_since_ms),
        budgets: budgetsOf(state),
      })),
  };
}

/** Invoices that a hold on their context or session stops are counted as held. */
async function countsByContext(ledger: Sql, contexts: ContextState[]): Promise<Map<string, Counts>> {
  const counts = new Map<string, Counts>();
  for (const { context, status, count } of await readTallies(ledger)) {
    counts.set(context, { ...(counts.get(context) ?? noCounts()), [status]: count });
  }
  for (const { context, status, count } of await readStoppages(ledger, contexts)) {
    const own = counts.get(context) ?? noCounts();
    const moved = Math.min(own[status], count);
    own[status] -= moved;
    own.held += moved;
  }
  return counts;
}

export async function readStoppages(ledger: Sql, contexts: ContextState[]): Promise<Stoppage[]> {
  const stoppages: Stoppage[] = [];
  const holds = new Map(contexts.map(({ context, hold }) => [context, hold]));
  for (const state of contexts) {
    const error = holdOf(state);
    if (error) stoppages.push({ context: state.context, by: 'context', status: 'queued', count: state.queued, error });
  }
  for (const { id, context, hold: own } of await readLiveSessions(ledger)) {
    const hold = own ?? holds.get(context);
    if (!hold) continue;
    const count = await countUnsettled(ledger, id);
    stoppages.push({ context, by: own ? 'session' : 'context', status: 'sending', count, error: JSON.parse(hold) });
  }
  return stoppages.filter(({ count }) => count > 0);
}

function holdOf({ hold, paused }: ContextState): OutcomeError | null {
  if (hold !== null) return JSON.parse(hold);
  return paused ? PAUSED : null;
}

async function budgetReader(ledger: Sql, nowMs: number): Promise<(state: ContextState) => Record<string, BudgetLeft>> {
  const spent = groupBy(await countCalls(ledger, nowMs - HOUR_MS), (calls) => calls.scope);
  const blocks = groupBy(await readBlocks(ledger, nowMs), (block) => block.scope);
  return (state) => {
    const limits = storedLimits(state);
    const entries = SHOWN_GROUPS.map((group): [string, BudgetLeft] => {
      const { perHour } = rateOf(limits, group);
      const per_hour = Number.isFinite(perHour) ? perHour : null;
      const used = spent.get(state.context)?.find((calls) => calls.group === group)?.count ?? 0;
      const blocked_until = isoTime(blocks.get(state.context)?.find((block) => block.group === group)?.until_ms);
      return [group, { per_hour, left: per_hour === null ? null : Math.max(0, per_hour - used), blocked_until }];
    });
    return Object.fromEntries(entries);
  };
}

async function readDeadlines(ledger: Sql, nowMs: number): Promise<Deadlines> {
  const announcements = await readAnnouncements(ledger);
  const days = (await countOwedByDate(ledger))
    .flatMap((day) => {
      const deadlineMs = legalDeadlineMs(day.issue_date, announcements, nowMs);
      return deadlineMs === null ? [] : { ...day, deadlineMs };
    })
    .sort((a, b) => a.deadlineMs - b.deadlineMs || (a.issue_date < b.issue_date ? -1 : 1));
  const overdue = days.filter(({ deadlineMs }) => deadlineMs < nowMs);
  const ahead = days.slice(overdue.length);
  const atRisk = ahead.filter(({ deadlineMs }) => deadlineMs - nowMs < AT_RISK_MS);
  const total = (some: typeof days): number => some.reduce((sum, { count }) => sum + count, 0);
  return {
    at_risk: total(atRisk),
    overdue: total(overdue),
    next: isoTime(ahead[0]?.deadlineMs),
    at_risk_through: atRisk.at(-1)?.issue_date ?? null,
    overdue_through: overdue.at(-1)?.issue_date ?? null,
    days: days.slice(0, DAYS_SHOWN).map(({ deadlineMs, ...day }) => ({ ...day, deadline: isoTime(deadlineMs) })),
  };
}

function noCounts(): Counts {
  return Object.fromEntries(STATUSES.map((status) => [status, 0])) as Counts;
}
