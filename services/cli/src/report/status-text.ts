import type { Concern } from '@ksef-pipeline/engine/operate/attention';
import type { Overview } from '@ksef-pipeline/engine/operate/overview';
import type { BudgetLeft, SellerStatus } from '@ksef-pipeline/engine/status';
import { count } from '@ksef-pipeline/engine/words';
import { countsText } from '../operate/action-text.ts';
import { duration, paint, printable, table } from './text.ts';

const MARKS = { critical: paint('red', '!!'), warning: paint('yellow', ' !'), notice: paint('dim', ' i') };

/** Problems come first. */
export function statusText(status: Overview, place: { environment: string; ledger: string }, nowMs: number): string {
  const { oldest_waiting: oldest, deadlines, seconds_to_clear: clearsIn } = status;
  const facts = [
    ['Invoices', countsText(status.invoices)],
    ...(oldest ? [['Oldest waiting', `${oldest.id}, for ${duration(nowMs - Date.parse(oldest.received_at))}`]] : []),
    ...(clearsIn ? [['Backlog clears', `in about ${duration(clearsIn * 1000)}`]] : []),
    ...(deadlines.next ? [['Next deadline', `in ${duration(Date.parse(deadlines.next) - nowMs)}`]] : []),
  ];
  return [
    `KSeF (${place.environment}); the ledger is ${place.ledger}\n`,
    status.concerns.map(concernText).join('') + (status.needs_person ? '' : 'Nothing needs a person.\n'),
    table(facts),
    sellersTable(status.sellers),
  ]
    .filter(Boolean)
    .join('\n');
}

function concernText({ severity, title, detail }: Concern): string {
  return `${MARKS[severity]} ${paint('bold', printable(title))}\n   ${printable(detail)}\n`;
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
