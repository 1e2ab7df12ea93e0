import { sql } from 'kysely';
import type { Sql } from '../ledger.ts';

export interface OperatorTables {
  /** `selection` and `result` are JSON. */
  actions: { id: number; at_ms: number; who: string; action: string; selection: string; result: string };
  action_invoices: { invoice_id: number; action_id: number };
  /** What happened in each step of time, so that a chart reads no invoices. */
  flow: {
    at_ms: number;
    received: number;
    accepted: number;
    failed: number;
    backlog_change: number;
    latency_sum_ms: number;
    latency_max_ms: number;
  };
}

export async function operators({ db, dialect }: Sql): Promise<void> {
  const { integer } = dialect.types;
  const statements = [
    // These indexes are on expressions, so that only a query that asks for one gets it: the planner has no statistics.
    `create index invoices_open on invoices ((id + 0), context, issue_date)
      where settled_at_ms is null and twin_of is null`,
    "create index invoices_twins on invoices ((id + 0)) where status = 'twin'",
    `create index invoices_troubled on invoices ((id + 0), status, error_code, context, unresolved, issue_date)
      where error_code is not null`,
    "create index invoices_context on invoices ((context || ''), id)",
    "create index invoices_account on invoices ((account || ''), id) where account <> 'default'",
    `create index invoices_problems on invoices (status, error_code, context, id, unresolved)
      where (status = 'held' or unresolved = 1)`,
    `create table actions (
      id ${integer} primary key, at_ms ${integer} not null, who text not null, action text not null,
      selection text not null, result text not null)`,
    `create table action_invoices (
      invoice_id ${integer} not null, action_id ${integer} not null, primary key (invoice_id, action_id))`,
    `create table flow (
      at_ms ${integer} primary key, received integer not null, accepted integer not null, failed integer not null,
      backlog_change integer not null, latency_sum_ms ${integer} not null, latency_max_ms ${integer} not null)`,
  ];
  for (const statement of statements) await sql.raw(statement).execute(db);
}
