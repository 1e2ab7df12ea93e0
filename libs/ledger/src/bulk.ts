import { type RawBuilder, sql } from 'kysely';
import type { Cell, Column, Sql, Tx } from './ledger.ts';
import type { Schema } from './schema.ts';

type Values = Record<string, Cell | undefined>;

/** The right-hand side of `in`, for a list of any length. */
export function listOf<T extends string | number>({ dialect }: Sql, values: readonly T[]): RawBuilder<T> {
  const type = typeof values[0] === 'string' ? 'text' : 'integer';
  return sql<T>`(${dialect.rows([{ name: 'item', type, cells: values as T[] }])})`;
}

/** A table of these objects, to join with. Put it first in a `cross join`, so that it drives the look-ups. */
export function tableOf<T extends Values>({ dialect }: Sql, objects: readonly T[]): RawBuilder<T> {
  return sql<T>`(${dialect.rows(columnsOf(objects))})`;
}

/** A column that one object has is null in the rows of those that lack it. */
export async function insertRows<T extends keyof Schema>(tx: Tx, table: T, rows: Partial<Schema[T]>[]): Promise<void> {
  if (rows.length === 0) return;
  const columns = columnsOf(rows as Values[]);
  const names = sql.raw(columns.map(({ name }) => name).join(', '));
  await sql`insert into ${sql.table(table)} (${names}) ${tx.dialect.rows(columns)}`.execute(tx.db);
}

/** Sets, in each row, the columns that its change names, and no others: an untouched index is not rewritten. */
export async function updateRows<T extends 'invoices' | 'calls'>(
  tx: Tx,
  table: T,
  changes: (Partial<Schema[T]> & Pick<Schema[T], 'id'>)[],
): Promise<void> {
  for (const alike of groupBy(changes as Values[], (change) => Object.keys(change).join()).values()) {
    const columns = columnsOf(alike);
    const assignments = Object.keys(alike[0] ?? {})
      .filter((name) => name !== 'id')
      .map((name) => `${name} = ${columns.some((column) => column.name === name) ? `change.${name}` : 'null'}`);
    await sql`update ${sql.table(table)} set ${sql.raw(assignments.join(', '))}
      from (${tx.dialect.rows(columns)}) as change where ${sql.table(table)}.id = change.id`.execute(tx.db);
  }
}

/** The first of a run of unused ids. */
export async function nextId(tx: Tx, table: 'invoices' | 'segments' | 'sessions' | 'outbox'): Promise<number> {
  return Math.max((await lastId(tx, table)) + 1, tx.nowMs * 1000);
}

export async function lastId({ db }: Sql, table: 'invoices' | 'segments' | 'sessions' | 'outbox'): Promise<number> {
  const row = await db.selectFrom(table).select(sql<number | null>`max(id)`.as('id')).executeTakeFirst();
  return row?.id ?? 0;
}

export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export function* slices<T>(items: readonly T[], size: number): Generator<T[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}

/** Columns that are null throughout are left out: they have no type, and cost nothing that way. */
function columnsOf(objects: readonly Values[]): Column[] {
  const columns = new Map<string, Column>();
  for (let row = 0; row < objects.length; row++) {
    const object = objects[row];
    for (const name in object) {
      const value = object[name];
      if (value === null || value === undefined) continue;
      (columns.get(name) ?? newColumn(columns, name, value, objects.length)).cells[row] = value;
    }
  }
  return [...columns.values()];
}

function newColumn(columns: Map<string, Column>, name: string, value: Cell, length: number): Column {
  const column: Column = {
    name,
    type: typeof value === 'number' ? 'integer' : 'text',
    cells: Array(length).fill(null),
  };
  columns.set(name, column);
  return column;
}
