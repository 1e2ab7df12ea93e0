import type { Compilable, CompiledQuery } from 'kysely';
import type { Cell, Dialect, Sql } from './ledger.ts';

/** Stands for an argument while the query is built. */
class Slot {
  readonly position: number;

  constructor(position: number) {
    this.position = position;
  }
}

/**
 * A query that is built once, for those that run at every call to KSeF: building one costs more than running it.
 * `build` may pass its arguments on as values, and must not look at them.
 */
export function fixedQuery<Args extends Cell[], Row>(
  build: (from: Sql, ...args: Args) => Compilable<Row>,
): (from: Sql, ...args: Args) => Promise<Row[]> {
  const compiled = new WeakMap<Dialect, CompiledQuery<Row>>();
  return async (from, ...args) => {
    const query =
      compiled.get(from.dialect) ?? build(from, ...(args.map((_, at) => new Slot(at)) as unknown as Args)).compile();
    compiled.set(from.dialect, query);
    const parameters = query.parameters.map((value) => (value instanceof Slot ? args[value.position] : value));
    return (await from.db.executeQuery<Row>({ ...query, parameters })).rows;
  };
}
