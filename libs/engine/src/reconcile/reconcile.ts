import { writeReconciliation } from '@ksef-pipeline/ledger/downloads/reconciliations';
import type { Engine } from '../engine.ts';
import { openReader, type ReaderOptions, ReadFailure } from '../sync/reader.ts';
import { Comparison, type ComparisonOptions } from './comparison.ts';
import { Expected } from './expected.ts';
import type { Reconciliation } from './report.ts';

export type ReconcileResult = Reconciliation | { context: string; error: string };

/** Compares each context's ledger with KSeF, and keeps the result for the metrics. One's failure spares the rest. */
export async function reconcile(
  engine: Engine,
  contexts: string[],
  options: ComparisonOptions & ReaderOptions,
): Promise<ReconcileResult[]> {
  const { ledger } = engine.core;
  const results: ReconcileResult[] = [];
  // The ledger is read first: what is accepted while KSeF is being read is not expected in its lists.
  for (const [context, expected] of await Expected.read(ledger, contexts, options)) {
    try {
      const result = await new Comparison(openReader(engine, context, options), expected, options).run();
      const summary = JSON.stringify(result);
      await ledger.write((tx) => writeReconciliation(tx, { context, ended_at_ms: tx.nowMs, summary }));
      results.push(result);
    } catch (error) {
      if (!(error instanceof ReadFailure)) throw error;
      results.push({ context, error: error.message });
    }
  }
  return results;
}
