import { type LedgerStatus, readStatus } from '../status.ts';
import { type Concern, findConcerns, needsPerson, type Watcher } from './attention.ts';
import { type Lag, readLag } from './lag.ts';
import { type ProblemGroup, readProblems } from './problems.ts';
import { secondsToClear } from './series.ts';

export interface Overview extends LedgerStatus {
  needs_person: boolean;
  concerns: Concern[];
  problems: ProblemGroup[];
  lag: Lag;
  /** An estimate for the queued and sending invoices; null while nothing is being accepted. */
  seconds_to_clear: number | null;
}

/** All that `status`, the console's first page and the metrics show. */
export async function readOverview(core: Watcher): Promise<Overview> {
  const { ledger } = core;
  const nowMs = core.clock.nowMs();
  const status = await readStatus(ledger, nowMs);
  const problems = await readProblems(ledger);
  const lag = await readLag(ledger, nowMs);
  const concerns = await findConcerns(core, status, problems, lag);
  const seconds_to_clear = await secondsToClear(ledger, nowMs, status.invoices.queued + status.invoices.sending);
  return { ...status, needs_person: concerns.some(needsPerson), concerns, problems, lag, seconds_to_clear };
}
