import { PostgresQueryCompiler, type QueryCompiler, sql } from 'kysely';
import type { Dialect } from '../ledger.ts';

const ARRAY_TYPES = { integer: sql.raw('bigint[]'), text: sql.raw('text[]') };

export const dialect: Dialect = {
  types: { integer: 'bigint', bytes: 'bytea' },
  rows(columns) {
    // The inner select hides the length from the planner. It then takes the list to be short and looks each item up,
    // where it would otherwise read a whole table whose statistics lag behind its growth.
    const lists = columns.map(({ name, type, cells }) => {
      return sql`unnest((select ${cells}::${ARRAY_TYPES[type]})) as ${sql.raw(name)}`;
    });
    return sql`select ${sql.join(lists)}`;
  },
  async hasTable(db, name) {
    const found = sql`select 1 from pg_tables where schemaname = current_schema() and tablename = ${name}`;
    return (await found.execute(db)).rows.length > 0;
  },
};

/** `in` before a `listOf`, as `rows` spells it. Values are parameters, so no user's text can look like this. */
const IN_LIST = / (not )?in \(select unnest\(\(select (\$\d+)::\w+\[\]\)\) as item\)/g;

/**
 * Turns `in` a list into a comparison with an array. As a subquery the list is joined, which a wrong estimate makes
 * quadratic; an array is always looked up in an index or in a hash. Its type is left to the column, since an empty
 * list tells none.
 */
export function createQueryCompiler(): QueryCompiler {
  const compiler = new PostgresQueryCompiler();
  return {
    compileQuery(node, queryId) {
      const query = compiler.compileQuery(node, queryId);
      return { ...query, sql: query.sql.replace(IN_LIST, (_, not, array) => ` ${not ? '<> all' : '= any'}(${array})`) };
    },
  };
}
