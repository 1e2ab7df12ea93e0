import { readContexts } from '@ksef-pipeline/ledger/contexts';
import { storedLimits } from '../budget/stored-limits.ts';
import { inspectionRules } from '../intake/rules.ts';
import type { Core } from '../setup.ts';
import type { ChunkRequest } from '../tasks/inspect-chunk.ts';

/** The rules by which an input would be inspected if it arrived now. */
export async function currentRules({ ledger, clock, environment }: Core): Promise<ChunkRequest['rules']> {
  const sizes = (await readContexts(ledger)).map((state) => storedLimits(state).batch);
  return inspectionRules(clock.nowMs(), environment.name === 'production', sizes);
}
