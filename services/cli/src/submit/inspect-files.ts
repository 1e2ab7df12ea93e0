import { inspectionRules } from '@ksef-pipeline/engine/intake/rules';
import type { InspectedInput } from '@ksef-pipeline/engine/tasks/inspect-chunk';
import { count } from '@ksef-pipeline/engine/words';
import { EXIT_INPUT_FAILED } from '../failure.ts';
import { headersOf, type InputOptions } from '../inputs/arguments.ts';
import { type Chunk, isSmallJob, readChunks } from '../inputs/chunks.ts';
import { findFiles } from '../inputs/find-files.ts';
import { forEachInOrder } from '../inputs/in-order.ts';
import { type Item, isInput } from '../inputs/read-files.ts';
import { InputReport } from '../report/input-report.ts';
import { withProgress } from '../report/progress.ts';
import { stopSignal } from '../stop-signal.ts';
import { openTasks } from '../tasks.ts';

export interface InspectOptions extends InputOptions {
  production: boolean;
  threads?: number;
  /** Lines for the summary, given the contexts of the valid invoices. */
  notes?(contexts: Set<string>): string[];
}

/** Checks and reports each input as `submit` would, with no ledger and no network. Sets the exit status. */
export async function inspectFiles(paths: string[], options: InspectOptions): Promise<void> {
  const { found, skipped } = findFiles(paths);
  const signal = stopSignal();
  const report = new InputReport(options);
  const rules = inspectionRules(Date.now(), options.production);
  const tasks = await openTasks({ small: isSmallJob(found), threads: options.threads });
  const contexts = new Set<string>();
  let shareDone: number | undefined;

  async function inspect({ items, share }: Chunk) {
    const { inputs } = await tasks.inspect({ inputs: items.filter(isInput), rules, keepBodies: false }, false);
    for (const { error, context } of inputs) if (!error) contexts.add(context);
    const inspected = inputs.values();
    return { share, verdicts: items.map((item) => verdictOf(item, isInput(item) ? inspected.next().value : item)) };
  }

  const chunks = readChunks(found, { headers: headersOf(options), signal });
  await withProgress(
    () => ({ share: shareDone, text: `${count(report.total)} checked` }),
    () =>
      forEachInOrder(chunks, tasks.width, inspect, ({ share, verdicts }) => {
        shareDone = share;
        return report.add(verdicts);
      }),
  ).finally(tasks.close);
  const interrupted = signal.aborted ? ['Interrupted: the remaining inputs were not read.'] : [];
  await report.finish(skipped, [...interrupted, ...(options.notes?.(contexts) ?? [])]);
  if (report.failures > 0 || signal.aborted) process.exitCode = EXIT_INPUT_FAILED;
}

function verdictOf({ source }: Item, { fields, facts, hash, error }: Partial<InspectedInput> = {}) {
  return {
    client_ref: fields?.clientRef ?? null,
    source,
    status: error ? 'invalid' : 'valid',
    form: facts?.form ?? null,
    seller_nip: facts?.sellerNip ?? null,
    invoice_number: facts?.number ?? null,
    issue_date: facts?.issueDate ?? null,
    hash: hash ?? null,
    error: error ?? null,
  };
}
