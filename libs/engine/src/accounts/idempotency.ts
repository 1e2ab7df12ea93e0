import { putRows, readUnexpired, removeRows } from '@ksef-pipeline/ledger/accounts/expiring';
import type { Ledger, Tx } from '@ksef-pipeline/ledger/ledger';
import type { AnswerRow } from '@ksef-pipeline/ledger/migrations/002-accounts';
import { sharedCalls } from './shared-calls.ts';

export interface Answer {
  status: number;
  body: string;
}

/** `id` is the `Idempotency-Key` with its account and mode; `fingerprint` stands for the request. */
export interface KeyedRequest {
  id: string;
  fingerprint: string;
}

export type KeyedAnswer = { kind: 'fresh' | 'replayed'; answer: Answer } | { kind: 'reused' };

/** `bind` ties a free key to the request, `keep` also stores its answer unless one is there, `free` undoes `bind`. */
type Step = KeyedRequest & ({ action: 'bind' | 'free' } | { action: 'keep'; answer: Answer });

/** The step's key as it stood before the step. */
type Found = AnswerRow | undefined;

const TOO_MANY_REQUESTS = 429;

/**
 * A key is bound to its request before anything is recorded, so no other request can ever use it. Equal requests need
 * no lock, on one node or several, nor after a crash: recording an invoice twice changes nothing, and all of them
 * return the answer that was stored first.
 */
export function createIdempotency(
  ledger: Ledger,
  keptMs: number,
): (request: KeyedRequest, produce: () => Promise<Answer>) => Promise<KeyedAnswer> {
  const take = sharedCalls((steps: Step[]) => ledger.write((tx) => applySteps(tx, steps, keptMs)));
  return async (request, produce) => {
    const earlier = storedAnswer(request, await take({ ...request, action: 'bind' }));
    if (earlier) return earlier;
    const answer = await produce();
    // A failure of ours may have come after the invoice was recorded, so the key stays bound.
    if (answer.status >= 500) return { kind: 'fresh', answer };
    const step =
      answer.status === TOO_MANY_REQUESTS ? { action: 'free' as const } : { action: 'keep' as const, answer };
    const rival = storedAnswer(request, await take({ ...request, ...step }));
    return rival?.kind === 'replayed' ? rival : { kind: 'fresh', answer };
  };
}

function storedAnswer({ fingerprint }: KeyedRequest, row: Found): KeyedAnswer | undefined {
  if (row && row.fingerprint !== fingerprint) return { kind: 'reused' };
  return row?.status && row.body ? { kind: 'replayed', answer: { status: row.status, body: row.body } } : undefined;
}

async function applySteps(tx: Tx, steps: Step[], keptMs: number): Promise<Found[]> {
  const ids = steps.map((step) => step.id);
  const rows = await readUnexpired(tx, 'http_answers', ids, tx.nowMs);
  const changed = new Set<string>();
  const found = steps.map((step) => {
    const { id, fingerprint } = step;
    const row = rows.get(id);
    if (storedAnswer(step, row) || (row && step.action === 'bind')) return row;
    const answer = step.action === 'keep' ? step.answer : { status: null, body: null };
    if (step.action === 'free') rows.delete(id);
    else rows.set(id, { id, fingerprint, ...answer, expires_at_ms: tx.nowMs + keptMs });
    changed.add(id);
    return row;
  });
  const freed = [...changed].filter((id) => !rows.has(id));
  const kept = [...changed].flatMap((id) => rows.get(id) ?? []);
  await removeRows(tx, 'http_answers', freed);
  await putRows(tx, 'http_answers', kept);
  return found;
}
