import { type RawBuilder, sql } from 'kysely';
import { listOf } from '../bulk.ts';
import { readContexts } from '../contexts.ts';
import type { Sql } from '../ledger.ts';
import { readLiveSessions } from '../sessions.ts';
import { type InvoiceStatus, STATUSES } from './status.ts';

/** All that are given must hold. Status and error code are the ones that users see. */
export interface Criteria {
  ids?: number[] | undefined;
  /** An id, `client_ref`, invoice number or KSeF number. */
  anyOf?: { text: string; id: number } | undefined;
  clientRef?: string | undefined;
  invoiceNumber?: string | undefined;
  ksefNumber?: string | undefined;
  sessionId?: number | undefined;
  statuses?: InvoiceStatus[] | undefined;
  errorCode?: string | undefined;
  unresolved?: boolean | undefined;
  owed?: boolean | undefined;
  context?: string | undefined;
  account?: string | undefined;
  issuedFrom?: string | undefined;
  issuedTo?: string | undefined;
  minId?: number | undefined;
  maxId?: number | undefined;
}

/** A set of rows that one index finds, and the id as that index spells it. */
export interface Path {
  where: RawBuilder<unknown>;
  id: RawBuilder<unknown>;
}

const ROW_ID = sql`input.id`;
const INDEXED_ID = sql`input.id + 0`;
/** No index spells it so: the few rows that a look-up finds are sorted. */
const SORTED_ID = sql`0 + input.id`;
const TWINS: Path = { where: sql`input.status = 'twin'`, id: INDEXED_ID };

/** Paths that together hold every match, chosen so that a page costs little however large the ledger is. */
export async function pathsFor(from: Sql, criteria: Criteria): Promise<Path[]> {
  const lookUps = lookUpsFor(from, criteria);
  if (lookUps) return lookUps.map((where) => ({ where, id: SORTED_ID }));
  const { statuses = STATUSES, errorCode, unresolved, owed } = criteria;
  if (statuses.includes('accepted') && errorCode === undefined && !unresolved && !owed) return [widePath(criteria)];
  const mayHaveError = statuses.some((status) => !['queued', 'sending', 'accepted'].includes(status));
  return [
    ...(mayHaveError ? [troubledPath(criteria)] : []),
    ...(unresolved ? [] : await movingPaths(from, criteria)),
    TWINS,
  ];
}

function lookUpsFor(from: Sql, criteria: Criteria): RawBuilder<unknown>[] | undefined {
  const { ids, anyOf, clientRef, invoiceNumber, ksefNumber, sessionId } = criteria;
  if (ids) return ids.length === 0 ? [] : [sql`input.id in ${listOf(from, ids)}`];
  if (clientRef !== undefined) return [sql`input.client_ref = ${clientRef}`];
  if (invoiceNumber !== undefined) return [sql`input.invoice_number = ${invoiceNumber}`];
  if (ksefNumber !== undefined) return withTwins('ksef_number', ksefNumber);
  if (anyOf) {
    const own = [sql`input.client_ref = ${anyOf.text}`, sql`input.invoice_number = ${anyOf.text}`];
    return [sql`input.id = ${anyOf.id}`, ...own, ...withTwins('ksef_number', anyOf.text)];
  }
  return sessionId === undefined ? undefined : withTwins('session_id', sessionId);
}

function withTwins(column: string, value: string | number): RawBuilder<unknown>[] {
  const name = sql.raw(column);
  return [sql`input.${name} = ${value}`, sql`input.twin_of in (select id from invoices where ${name} = ${value})`];
}

function widePath({ context, account, statuses }: Criteria): Path {
  const terms = [statuses?.length === 1 ? sql`input.status in ('accepted', 'twin')` : sql`1 = 1`];
  if (account !== undefined && account !== 'default') {
    terms.push(sql`input.account <> 'default' and input.account || '' = ${account}`);
  } else if (context !== undefined) terms.push(sql`input.context || '' = ${context}`);
  return { where: sql.join(terms, sql` and `), id: ROW_ID };
}

/** The index holds these columns, so a row that fails them is never read. */
function troubledPath({ statuses, errorCode, context, unresolved, issuedTo }: Criteria): Path {
  const terms = [sql`input.error_code is not null`, issuedBy(issuedTo)];
  if (statuses) terms.push(sql`'' || input.status in (${sql.join(statuses)})`);
  if (errorCode !== undefined) terms.push(sql`'' || input.error_code = ${errorCode}`);
  if (context !== undefined) terms.push(sql`'' || input.context = ${context}`);
  if (unresolved) terms.push(sql`0 + input.unresolved = 1`);
  return { where: sql.join(terms, sql` and `), id: INDEXED_ID };
}

/** Queued and sending invoices, of just the contexts and sessions whose holds let them match. */
async function movingPaths(from: Sql, criteria: Criteria): Promise<Path[]> {
  const { statuses = STATUSES, errorCode } = criteria;
  const mayMatch = (status: InvoiceStatus, holdCode: string | undefined): boolean =>
    statuses.includes(holdCode ? 'held' : status) && (errorCode === undefined || errorCode === holdCode);
  const states = (await readContexts(from)).filter(({ context }) => (criteria.context ?? context) === context);
  const holds = new Map(states.map(({ context, hold }) => [context, hold]));

  const contexts = states
    .filter(
      ({ queued, hold, paused }) => queued > 0 && mayMatch('queued', codeOf(hold) ?? (paused ? 'paused' : undefined)),
    )
    .map(({ context }) => context);
  const sessions = (await readLiveSessions(from))
    .filter(({ context, hold }) => holds.has(context) && mayMatch('sending', codeOf(hold ?? holds.get(context))))
    .map(({ id }) => id);

  const paths: Path[] = [];
  if (contexts.length > 0) {
    const open = sql`input.settled_at_ms is null and input.twin_of is null and ${issuedBy(criteria.issuedTo)}`;
    paths.push({ where: sql`${open} and '' || input.context in ${listOf(from, contexts)}`, id: INDEXED_ID });
  }
  if (sessions.length > 0) paths.push({ where: sql`input.session_id in ${listOf(from, sessions)}`, id: SORTED_ID });
  return paths;
}

function issuedBy(date: string | undefined): RawBuilder<unknown> {
  return date === undefined ? sql`1 = 1` : sql`'' || input.issue_date <= ${date}`;
}

function codeOf(hold: string | null | undefined): string | undefined {
  return hold ? JSON.parse(hold).code : undefined;
}
