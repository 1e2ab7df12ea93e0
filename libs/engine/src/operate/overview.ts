import { readCheckpoints } from '@ksef-pipeline/ledger/downloads/checkpoints';
import { type Reconciliation, readReconciliations } from '../reconcile/report.ts';
import { type LedgerStatus, readStatus } from '../status.ts';
import { isoTime } from '../timing/iso-time.ts';
import { type Concern, findConcerns, needsPerson, type Watcher } from './attention.ts';
import { type Lag, readLag } from './lag.ts';
import { type ProblemGroup, readProblems } from './problems.ts';
import { secondsToClear } from './series.ts';

export interface Facts extends LedgerStatus {
  problems: ProblemGroup[];
  lag: Lag;
  /** Each seller's latest comparison with KSeF. */
  reconciliations: (Pick<Reconciliation, 'context' | 'differences'> & { ended_at: string })[];
  /** How far the downloads have come, and why the last run failed. */
  sync: { context: string; role: string; complete_until: string; error: string | null }[];
  /** An estimate for the queued and sending invoices; null while nothing is being accepted. */
  seconds_to_clear: number | null;
}

export interface Overview extends Facts {
  needs_person: boolean;
  concerns: Concern[];
}

/** All that `status`, the console's first page and the metrics show. */
export async function readOverview(core: Watcher): Promise<Overview> {
  const { ledger } = core;
  const nowMs = core.clock.nowMs();
  const status = await readStatus(ledger, nowMs);
  const facts: Facts = {
    ...status,
    problems: await readProblems(ledger),
    lag: await readLag(ledger, nowMs),
    reconciliations: (await readReconciliations(ledger)).map(({ context, differences, ended_at_ms }) => {
      return { context, differences, ended_at: isoTime(ended_at_ms) };
    }),
    sync: (await readCheckpoints(ledger)).map(({ context, role, through_ms, error }) => {
      return { context, role, complete_until: isoTime(through_ms), error };
    }),
    seconds_to_clear: await secondsToClear(ledger, nowMs, status.invoices.queued + status.invoices.sending),
  };
  const concerns = await findConcerns(core, facts);
  return { ...facts, needs_person: concerns.some(needsPerson), concerns };
}
