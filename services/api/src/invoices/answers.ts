import { SELLER_NOT_ALLOWED } from '@ksef-pipeline/engine/accounts/account';
import type { Receipt } from '@ksef-pipeline/engine/accounts/desk';
import { isFinal, type OutcomeError } from '@ksef-pipeline/engine/outcome/outcome';
import { DAILY_LIMIT_REACHED } from '@ksef-pipeline/engine/quota/daily-limit';
import { SPEND_UNCOUNTED } from '@ksef-pipeline/engine/quota/spend';
import { SANDBOX_LIMIT_REACHED } from '@ksef-pipeline/engine/sandbox/allowance';
import { ApiError, secondsUntil } from '../errors.ts';

export interface Reply {
  status: number;
  body: unknown;
}

/** Any other refusal is a 422. */
const REFUSAL_STATUSES: Record<string, number> = {
  [SELLER_NOT_ALLOWED]: 403,
  [DAILY_LIMIT_REACHED]: 429,
  [SANDBOX_LIMIT_REACHED]: 429,
  [SPEND_UNCOUNTED]: 503,
};

export function refusalError({ code, message, details }: OutcomeError, nowMs: number): ApiError {
  const retryAt = details?.retry_at;
  const retry_after = typeof retryAt === 'string' ? secondsUntil(Date.parse(retryAt), nowMs) : undefined;
  return new ApiError(REFUSAL_STATUSES[code] ?? 422, code, message, { retry_after, details });
}

export function replyTo(receipt: Receipt, nowMs: number): Reply {
  if ('refusal' in receipt) return refusalError(receipt.refusal, nowMs);
  const { status } = receipt.outcome;
  if (status === 'invalid') return { status: 422, body: receipt.outcome };
  if (status === 'conflict') return { status: 409, body: receipt.outcome };
  return { status: isFinal(status) ? 200 : 202, body: receipt.outcome };
}
