import { readMeta } from '@ksef-pipeline/ledger/meta';
import type { Core } from '../setup.ts';
import { untilAborted } from '../timing/signals.ts';

const ANSWER_WITHIN_MS = 2000;

export async function ledgerAnswers({ ledger }: Core): Promise<boolean> {
  const deadline = AbortSignal.timeout(ANSWER_WITHIN_MS);
  return untilAborted(readMeta(ledger, 'schema_version'), deadline).then(
    () => !deadline.aborted,
    () => false,
  );
}
