import { type RawBuilder, sql } from 'kysely';
import { listOf } from '../bulk.ts';
import type { Sql } from '../ledger.ts';
import { type Criteria, type Path, pathsFor } from './search-paths.ts';

export interface IdPage {
  order: 'asc' | 'desc';
  limit: number;
}

/** An invoice that a hold on its context or session stops shows as held, with that hold as its error. */
const HOLD = sql`case invoice.status
  when 'sending' then coalesce(sessions.hold, contexts.hold)
  when 'queued' then coalesce(contexts.hold, case when contexts.paused = 1 then '{"code":"paused",' end) end`;

/** Ids of the inputs that match. Paths say where to look; the criteria alone decide what matches. */
export async function findInvoiceIds(from: Sql, criteria: Criteria, page: IdPage): Promise<number[]> {
  const narrowed = { ...criteria };
  let found: number[] = [];
  for (const path of await pathsFor(from, criteria)) {
    const ids = new Set([...found, ...(await walk(from, path, narrowed, page)).map(({ id }) => id)]);
    found = [...ids].sort((a, b) => (page.order === 'asc' ? a - b : b - a)).slice(0, page.limit);
    // The next path need not look past a full page, or it would walk the same rows again for every page.
    if (found.length === page.limit) narrowed[page.order === 'asc' ? 'maxId' : 'minId'] = found.at(-1);
  }
  return found;
}

async function walk(from: Sql, path: Path, criteria: Criteria, page: IdPage): Promise<{ id: number }[]> {
  const { minId = 0, maxId = Number.MAX_SAFE_INTEGER } = criteria;
  const terms = [path.where, sql`${path.id} >= ${minId} and ${path.id} <= ${maxId}`, ...termsOf(from, criteria)];
  const { rows } = await sql<{ id: number }>`
    select input.id from invoices as input
    join invoices as invoice on invoice.id = coalesce(input.twin_of, input.id)
    left join sessions on sessions.id = invoice.session_id
    left join contexts on contexts.context = invoice.context
    where ${sql.join(terms, sql` and `)}
    order by ${path.id} ${sql.raw(page.order)} limit ${page.limit}`.execute(from.db);
  return rows;
}

/** None of these can use an index, so none leads the planner off the path. */
function termsOf(from: Sql, criteria: Criteria): RawBuilder<unknown>[] {
  const terms: RawBuilder<unknown>[] = [];
  const compare = (column: string, operator: string, value: string | undefined): void => {
    if (value !== undefined) terms.push(sql`'' || ${sql.ref(column)} ${sql.raw(operator)} ${value}`);
  };
  compare('input.account', '=', criteria.account);
  compare('input.client_ref', '=', criteria.clientRef);
  compare('input.context', '=', criteria.context);
  compare('input.invoice_number', '=', criteria.invoiceNumber);
  compare('input.issue_date', '>=', criteria.issuedFrom);
  compare('input.issue_date', '<=', criteria.issuedTo);
  compare('invoice.ksef_number', '=', criteria.ksefNumber);
  const { ids, anyOf, sessionId, statuses, errorCode, unresolved, owed } = criteria;
  if (ids) terms.push(sql`0 + input.id in ${listOf(from, ids)}`);
  if (anyOf) {
    terms.push(sql`(0 + input.id = ${anyOf.id} or '' || input.client_ref = ${anyOf.text}
      or '' || input.invoice_number = ${anyOf.text} or '' || invoice.ksef_number = ${anyOf.text})`);
  }
  if (sessionId !== undefined) terms.push(sql`0 + invoice.session_id = ${sessionId}`);
  if (owed) terms.push(sql`(0 + invoice.settled_at_ms is null or 0 + invoice.unresolved = 1)`);
  if (unresolved) terms.push(sql`0 + invoice.unresolved = 1`);
  if (statuses)
    terms.push(sql`case when ${HOLD} is null then invoice.status else 'held' end in (${sql.join(statuses)})`);
  if (errorCode !== undefined) {
    const start = `{"code":${JSON.stringify(errorCode)},`;
    terms.push(
      sql`('' || invoice.error_code = ${errorCode} or substr(${HOLD}, 1, ${sql.lit(start.length)}) = ${start})`,
    );
  }
  return terms;
}
