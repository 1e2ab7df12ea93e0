import { sql } from 'kysely';
import { type InvoiceStatus, isFailure, isFinal } from './invoices/status.ts';
import type { Sql, Tx } from './ledger.ts';
import type { Schema } from './schema.ts';

export type FlowStep = Schema['flow'];
type Stored = InvoiceStatus | 'twin';

export const FLOW_STEP_MS = 5000;
export const FLOW_KEPT_MS = 7 * 86_400_000;

export function noteArrivals(tx: Tx, invoices: { id: number; status: Stored }[]): Promise<void> {
  const step = emptyStep(stepOf(tx.nowMs));
  for (const { id, status } of invoices) {
    if (status !== 'twin') step.received += 1;
    enter(step, id, status, tx.nowMs);
  }
  return store(tx, step);
}

export function noteMoves(
  tx: Tx,
  moves: { invoice: { id: number; status: Stored }; to: { status: Stored } }[],
): Promise<void> {
  const step = emptyStep(stepOf(tx.nowMs));
  for (const { invoice, to } of moves) {
    if (invoice.status === to.status) continue;
    if (isWaiting(invoice.status)) step.backlog_change -= 1;
    enter(step, invoice.id, to.status, tx.nowMs);
  }
  return store(tx, step);
}

/** Sums in steps of a multiple of `FLOW_STEP_MS`, oldest first. A step in which nothing happened is left out. */
export function readFlow({ db }: Sql, sinceMs: number, stepMs: number): Promise<FlowStep[]> {
  const start = sql<number>`at_ms - at_ms % ${sql.lit(stepMs)}`;
  const sum = <Name extends keyof FlowStep>(name: Name) => sql<number>`cast(sum(${sql.ref(name)}) as bigint)`.as(name);
  return db
    .selectFrom('flow')
    .select([start.as('at_ms'), sum('received'), sum('accepted'), sum('failed'), sum('backlog_change')])
    .select([sum('latency_sum_ms'), sql<number>`max(latency_max_ms)`.as('latency_max_ms')])
    .where('at_ms', '>=', sinceMs)
    .groupBy(start)
    .orderBy(start)
    .execute();
}

export async function pruneFlow({ db, nowMs }: Tx): Promise<void> {
  await db
    .deleteFrom('flow')
    .where('at_ms', '<', nowMs - FLOW_KEPT_MS)
    .execute();
}

export function emptyStep(at_ms: number): FlowStep {
  return { at_ms, received: 0, accepted: 0, failed: 0, backlog_change: 0, latency_sum_ms: 0, latency_max_ms: 0 };
}

function stepOf(atMs: number): number {
  return Math.floor(atMs / FLOW_STEP_MS) * FLOW_STEP_MS;
}

function isWaiting(status: Stored): boolean {
  return status !== 'twin' && !isFinal(status);
}

function enter(step: FlowStep, id: number, status: Stored, nowMs: number): void {
  if (status === 'accepted') {
    // An id is its invoice's time of arrival in microseconds.
    const latencyMs = Math.max(0, Math.round(nowMs - id / 1000));
    step.accepted += 1;
    step.latency_sum_ms += latencyMs;
    step.latency_max_ms = Math.max(step.latency_max_ms, latencyMs);
  } else if (isFailure(status)) step.failed += 1;
  else if (isWaiting(status)) step.backlog_change += 1;
}

async function store({ db }: Tx, step: FlowStep): Promise<void> {
  if (!step.received && !step.accepted && !step.failed && !step.backlog_change) return;
  await sql`insert into flow (at_ms, received, accepted, failed, backlog_change, latency_sum_ms, latency_max_ms)
    values (${step.at_ms}, ${step.received}, ${step.accepted}, ${step.failed}, ${step.backlog_change},
      ${step.latency_sum_ms}, ${step.latency_max_ms})
    on conflict (at_ms) do update set
      received = flow.received + excluded.received, accepted = flow.accepted + excluded.accepted,
      failed = flow.failed + excluded.failed, backlog_change = flow.backlog_change + excluded.backlog_change,
      latency_sum_ms = flow.latency_sum_ms + excluded.latency_sum_ms,
      latency_max_ms = case when excluded.latency_max_ms > flow.latency_max_ms
        then excluded.latency_max_ms else flow.latency_max_ms end`.execute(db);
}
