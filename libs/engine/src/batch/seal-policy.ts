import { warsawDate, warsawDayEndMs } from '@ksef-pipeline/invoice/warsaw-time';
import type { QueueSummary } from '@ksef-pipeline/ledger/invoices/queue';
import { describeQueue } from '../send/queues.ts';

type SealReason = 'urgent' | 'full' | 'retry' | 'requested' | 'window' | 'midnight';

export interface BatchPolicy {
  invoicesMax: number;
  windowMs: number;
  /** Invoices up to this id were asked for at once. */
  flushThrough: number;
  /** Pieces of a batch that kept failing wait until then, so that they cannot eat the budget. */
  piecesAtMs: number;
  lastQueue: string | undefined;
}

export type Plan = { queue: string; reason: SealReason } | { atMs: number };

/** An invoice whose batch opens after midnight in Warsaw is marked offline. This leaves room for a paced open. */
const MIDNIGHT_GUARD_MS = 180_000;
const GUARDED_WINDOW_MS = 15_000;
const OVERDUE_MS = 600_000;

/**
 * The queue to seal now, or when to look again. Whoever has waited longest goes first, after anyone who is waiting for
 * a number. Such a queue takes only every other open while another is overdue, or that one would starve.
 */
export function planSeal(queues: QueueSummary[], nowMs: number, policy: BatchPolicy): Plan {
  const dues = queues.map((queue) => ({ queue, ...dueOf(queue, policy) }));
  const ready = dues.filter((due) => due.atMs <= nowMs).sort((a, b) => a.queue.oldestId - b.queue.oldestId);
  const awaited = ready.find(({ queue, reason }) => reason === 'urgent' && !describeQueue(queue.name).offline);
  const isStarving =
    (ready[0]?.queue.oldestAtMs ?? nowMs) < nowMs - OVERDUE_MS && awaited?.queue.name === policy.lastQueue;
  const first = isStarving ? ready[0] : (awaited ?? ready[0]);
  if (first) return { queue: first.queue.name, reason: first.reason };
  return { atMs: Math.min(...dues.map((due) => due.atMs)) };
}

function dueOf(queue: QueueSummary, policy: BatchPolicy): { atMs: number; reason: SealReason } {
  const { offline, isPiece } = describeQueue(queue.name);
  if (isPiece) return { atMs: policy.piecesAtMs, reason: 'retry' };
  if (queue.hasUrgent) return { atMs: 0, reason: 'urgent' };
  if (queue.count >= policy.invoicesMax) return { atMs: 0, reason: 'full' };
  if (queue.oldestId <= policy.flushThrough) return { atMs: 0, reason: 'requested' };
  const windowAtMs = queue.oldestAtMs + policy.windowMs;
  const guardAtMs = warsawDayEndMs(warsawDate(queue.oldestAtMs)) - MIDNIGHT_GUARD_MS;
  // Inside the guard the window shrinks as midnight nears, so the last arrivals still leave on their day.
  const untilMidnightMs = guardAtMs + MIDNIGHT_GUARD_MS - queue.oldestAtMs;
  const midnightAtMs = Math.max(guardAtMs, queue.oldestAtMs + Math.min(GUARDED_WINDOW_MS, untilMidnightMs / 2));
  if (!offline && midnightAtMs < windowAtMs) return { atMs: midnightAtMs, reason: 'midnight' };
  return { atMs: windowAtMs, reason: 'window' };
}
