import { groupBy } from '@ksef-pipeline/ledger/bulk';
import { readContexts } from '@ksef-pipeline/ledger/contexts';
import { readInvoices } from '@ksef-pipeline/ledger/invoices/claims';
import { countProblems } from '@ksef-pipeline/ledger/invoices/owed';
import { errorOf, isNews } from '@ksef-pipeline/ledger/invoices/status';
import type { Sql } from '@ksef-pipeline/ledger/ledger';
import type { Status } from '../outcome/outcome.ts';
import { readStoppages } from '../status.ts';
import type { InvoiceFilter } from './filter.ts';
import { isReleasable, mayBeRegistered } from './holds.ts';

export interface ProblemGroup {
  status: Status;
  code: string;
  /** The error of one invoice of the group. */
  message: string;
  count: number;
  /** The most affected first. */
  sellers: { context: string; count: number }[];
  /** False for a hold that ends by itself. */
  needs_person: boolean;
  /** Chooses the group, for a search or an action. */
  filter: InvoiceFilter;
  /** What applies to it. `resume` is done to its sellers, and the others to its filter. */
  actions: ('replay' | 'release' | 'cancel' | 'dismiss' | 'resume')[];
}

type Part = Pick<ProblemGroup, 'status' | 'code' | 'message' | 'count' | 'actions'> & { context: string };

/** Held invoices and unresolved failures by cause, the largest group first. */
export async function readProblems(ledger: Sql): Promise<ProblemGroup[]> {
  const stopped = (await readStoppages(ledger, await readContexts(ledger))).map(
    ({ context, error, count, by }): Part => {
      const actions: Part['actions'] = by === 'context' ? ['resume'] : [];
      return { status: 'held', code: error.code, message: error.message, context, count, actions };
    },
  );
  const parts = [...stopped, ...(await storedProblems(ledger))];
  const groups = [...groupBy(parts, ({ status, code }) => `${status} ${code}`).values()];
  return groups.map(groupOf).sort((a, b) => b.count - a.count);
}

async function storedProblems(ledger: Sql): Promise<Part[]> {
  const counts = await countProblems(ledger);
  const causes = groupBy(counts, ({ status, error_code }) => `${status} ${error_code}`);
  const exampleIds = [...causes.values()].map(([first]) => first?.oldest_id ?? 0);
  const messages = new Map(
    (await readInvoices(ledger, exampleIds)).map((row) => [`${row.status} ${row.error_code}`, errorOf(row)?.message]),
  );
  return counts.map(({ status, error_code: code, context, count }) => {
    const message = messages.get(`${status} ${code}`) ?? '';
    return { status, code, message, context, count, actions: actionsFor(status, code) };
  });
}

function actionsFor(status: Status, code: string): Part['actions'] {
  if (status !== 'held') return ['replay', 'dismiss'];
  if (isReleasable(code)) return ['release', 'cancel'];
  return mayBeRegistered(code) ? ['replay'] : ['replay', 'cancel'];
}

function groupOf(parts: Part[]): ProblemGroup {
  const { status, code, message } = parts[0] as Part;
  const total = (some: Part[]): number => some.reduce((sum, part) => sum + part.count, 0);
  const sellers = [...groupBy(parts, (part) => part.context)].map(([context, own]) => ({ context, count: total(own) }));
  return {
    status,
    code,
    message,
    count: total(parts),
    sellers: sellers.sort((a, b) => b.count - a.count),
    needs_person: isNews(status, code),
    filter: { status: [status], error_code: code, ...(status !== 'held' && { unresolved: true }) },
    actions: [...new Set(parts.flatMap((part) => part.actions))],
  };
}
