import { sql } from 'kysely';
import { insertRows, updateRows } from './bulk.ts';
import { fixedQuery } from './fixed-query.ts';
import type { Sql, Tx } from './ledger.ts';

/** One of KSeF's counters: a group of calls, for a context or for the whole address. */
export interface Counter {
  scope: string;
  group: string;
}

const selectCalls = fixedQuery(({ db }, scope: string, group: string, sinceMs: number, limit: number) =>
  db
    .selectFrom('calls')
    .select('at_ms')
    .where('scope', '=', scope)
    .where('rate_group', '=', group)
    .where('at_ms', '>', sinceMs)
    .orderBy('at_ms', 'desc')
    .limit(limit),
);

const selectBlock = fixedQuery(({ db }, scope: string, group: string) =>
  db.selectFrom('rate_blocks').select('until_ms').where('scope', '=', scope).where('rate_group', '=', group),
);

/** Times of the counter's latest calls, newest first. */
export async function readCalls(from: Sql, counter: Counter, sinceMs: number, limit: number): Promise<number[]> {
  return (await selectCalls(from, counter.scope, counter.group, sinceMs, limit)).map((row) => row.at_ms);
}

export function addCalls(tx: Tx, { scope, group }: Counter, ids: string[], atMs: number): Promise<void> {
  const rows = ids.map((id) => ({ id, scope, rate_group: group, at_ms: atMs }));
  return insertRows(tx, 'calls', rows);
}

export function finishCalls(tx: Tx, calls: { id: string; at_ms: number }[]): Promise<void> {
  return updateRows(tx, 'calls', calls);
}

export async function pruneCalls({ db }: Tx, beforeMs: number): Promise<void> {
  await db.deleteFrom('calls').where('at_ms', '<', beforeMs).execute();
  await db.deleteFrom('rate_blocks').where('until_ms', '<', beforeMs).execute();
}

export function countCalls({ db }: Sql, sinceMs: number): Promise<(Counter & { count: number })[]> {
  return db
    .selectFrom('calls')
    .select(['scope', 'rate_group as group', sql<number>`count(*)`.as('count')])
    .where('at_ms', '>', sinceMs)
    .groupBy(['scope', 'rate_group'])
    .execute();
}

export async function readBlock(from: Sql, { scope, group }: Counter): Promise<number> {
  return (await selectBlock(from, scope, group))[0]?.until_ms ?? 0;
}

export function readBlocks({ db }: Sql, nowMs: number): Promise<(Counter & { until_ms: number })[]> {
  return db
    .selectFrom('rate_blocks')
    .select(['scope', 'rate_group as group', 'until_ms'])
    .where('until_ms', '>', nowMs)
    .execute();
}

export async function blockCalls(tx: Tx, counter: Counter, untilMs: number): Promise<void> {
  const until_ms = Math.max(untilMs, await readBlock(tx, counter));
  await tx.db
    .insertInto('rate_blocks')
    .values({ scope: counter.scope, rate_group: counter.group, until_ms })
    .onConflict((conflict) => conflict.columns(['scope', 'rate_group']).doUpdateSet({ until_ms }))
    .execute();
}
