import { emptyStep, FLOW_KEPT_MS, FLOW_STEP_MS, readFlow } from '@ksef-pipeline/ledger/flow';
import { isFinal } from '@ksef-pipeline/ledger/invoices/status';
import { readTallies } from '@ksef-pipeline/ledger/invoices/tallies';
import type { Sql } from '@ksef-pipeline/ledger/ledger';
import { BadRequest } from './filter.ts';

/** Columns of one length, oldest first. The last step is still under way. */
export interface Series {
  step_ms: number;
  at_ms: number[];
  /** Invoices in each step. */
  received: number[];
  accepted: number[];
  failed: number[];
  /** Invoices that were waiting at the end of each step, held ones included. */
  backlog: number[];
  /** From arrival to KSeF number, of those accepted in the step; null where none was. */
  latency_mean_ms: (number | null)[];
  latency_max_ms: (number | null)[];
}

const STEPS = 120;
const PACE_SPAN_MS = 900_000;

/** The last `spanMs`, up to seven days, in at most 120 steps of at least five seconds. */
export async function readSeries(ledger: Sql, nowMs: number, spanMs: number): Promise<Series> {
  if (!(spanMs >= FLOW_STEP_MS && spanMs <= FLOW_KEPT_MS))
    throw new BadRequest('span: must be from 5 seconds to 7 days');
  const stepMs = Math.ceil(spanMs / STEPS / FLOW_STEP_MS) * FLOW_STEP_MS;
  const length = Math.ceil(spanMs / stepMs);
  const firstMs = (Math.floor(nowMs / stepMs) - length + 1) * stepMs;
  const at_ms = Array.from({ length }, (_, index) => firstMs + index * stepMs);
  const stored = new Map((await readFlow(ledger, firstMs, stepMs)).map((step) => [step.at_ms, step]));
  const steps = at_ms.map((atMs) => stored.get(atMs) ?? emptyStep(atMs));

  const backlog: number[] = [];
  let waiting = (await readTallies(ledger)).reduce((sum, { status, count }) => sum + (isFinal(status) ? 0 : count), 0);
  for (const step of steps.toReversed()) {
    backlog.unshift(Math.max(0, waiting));
    waiting -= step.backlog_change;
  }
  return {
    step_ms: stepMs,
    at_ms,
    received: steps.map((step) => step.received),
    accepted: steps.map((step) => step.accepted),
    failed: steps.map((step) => step.failed),
    backlog,
    latency_mean_ms: steps.map((step) => (step.accepted ? Math.round(step.latency_sum_ms / step.accepted) : null)),
    latency_max_ms: steps.map((step) => (step.accepted ? step.latency_max_ms : null)),
  };
}

/**
 * How long this many invoices will take at the pace of the last 15 minutes, or of the present run if that began
 * later. Null if nothing was accepted in that time.
 */
export async function secondsToClear(ledger: Sql, nowMs: number, backlog: number): Promise<number | null> {
  if (backlog === 0) return 0;
  const steps = await readFlow(ledger, nowMs - PACE_SPAN_MS, FLOW_STEP_MS);
  const accepted = steps.reduce((sum, step) => sum + step.accepted, 0);
  const elapsedMs = Math.max(1, nowMs - (steps[0]?.at_ms ?? nowMs));
  return accepted === 0 ? null : Math.ceil((backlog * elapsedMs) / accepted / 1000);
}
