import type { BudgetLeft, Counts, LedgerStatus, SellerStatus } from '@ksef-pipeline/engine/status';
import { count, counted, duration, paint, printable, table } from './text.ts';

/** Problems come first. */
export function statusText(
  status: LedgerStatus,
  place: { environment: string; ledger: string },
  nowMs: number,
): string {
  const { oldest_waiting: oldest, deadlines, sellers } = status;
  const problems = [...ledgerProblems(status), ...sellers.flatMap((seller) => sellerProblems(seller, nowMs))];
  const facts = [
    ['Invoices', countsText(status.invoices)],
    ...(oldest ? [['Oldest waiting', `${oldest.id}, for ${duration(nowMs - Date.parse(oldest.received_at))}`]] : []),
    ...(deadlines.next ? [['Next deadline', `in ${duration(Date.parse(deadlines.next) - nowMs)}`]] : []),
  ];
  return [
    `KSeF (${place.environment}); the ledger is ${place.ledger}\n`,
    problems.map((problem) => `${paint('red', '!')} ${printable(problem)}\n`).join(''),
    table(facts),
    sellersTable(sellers),
  ]
    .filter(Boolean)
    .join('\n');
}

function countsText(counts: Counts): string {
  const present = Object.entries(counts).filter(([, number]) => number > 0);
  return present.map(([status, number]) => `${count(number)} ${status}`).join(', ') || 'none';
}

function ledgerProblems({ deadlines, unresolved }: LedgerStatus): string[] {
  const problems: [number, string][] = [
    [deadlines.overdue, 'Past the legal deadline'],
    [deadlines.at_risk, 'Near the legal deadline'],
    [unresolved, 'Failed, and still owed to KSeF'],
  ];
  return problems.filter(([number]) => number > 0).map(([number, what]) => `${what}: ${counted(number, 'invoice')}`);
}

function sellerProblems({ context, hold, outage_since, budgets }: SellerStatus, nowMs: number): string[] {
  const blocks = Object.entries(budgets).flatMap(([group, { blocked_until }]) =>
    blocked_until ? [`KSeF blocks ${group} for another ${duration(Date.parse(blocked_until) - nowMs)}`] : [],
  );
  const outage = outage_since && `KSeF has not answered for ${duration(nowMs - Date.parse(outage_since))}`;
  return [hold?.message, outage, ...blocks].filter(Boolean).map((problem) => `${context}: ${problem}`);
}

function sellersTable(sellers: SellerStatus[]): string {
  const rows = sellers
    .filter(({ context }) => context !== '')
    .map(({ context, invoices, budgets }) => [
      context,
      count(invoices.queued + invoices.sending),
      count(invoices.held),
      count(invoices.accepted),
      budgetText(budgets.batchSession),
      budgetText(budgets.invoiceSend),
    ]);
  const heading = ['Seller', 'On the way', 'Held', 'Accepted', 'Batches left', 'Online sends left'];
  return rows.length === 0 ? '' : table([heading, ...rows], [1, 2, 3, 4, 5]);
}

function budgetText(budget: BudgetLeft | undefined): string {
  return budget?.per_hour == null ? 'no limit' : `${count(budget.left ?? 0)} of ${count(budget.per_hour)}/h`;
}
