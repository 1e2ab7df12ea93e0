import {
  type ActionOptions,
  type ActionReport,
  actOnInvoices,
  type InvoiceAction,
} from '@ksef-pipeline/engine/operate/actions';
import { type InputsReport, replayInputs } from '@ksef-pipeline/engine/operate/replay-inputs';
import { type Command, Option } from 'commander';
import { EXIT_INPUT_FAILED } from '../failure.ts';
import { actionText, countsText, DRY_RUN_NOTE } from '../operate/action-text.ts';
import { followReplayed } from '../operate/follow-replayed.ts';
import { operatorName } from '../operate/operator-name.ts';
import { type SourceOptions, sourceOf } from '../operate/replay-sources.ts';
import { type CommonOptions, commonOptions } from '../options/common.ts';
import { filterOf, filterOptions } from '../options/filter.ts';
import { timeoutMs, wholeNumber } from '../options/values.ts';
import { print, printJson } from '../report/output.ts';
import { withRuntime } from '../runtime.ts';
import { loadSettings } from '../settings/load.ts';
import { stopSignal } from '../stop-signal.ts';

interface Options extends CommonOptions, SourceOptions {
  release?: boolean;
  sendAnyway?: boolean;
  outcomes?: boolean;
  dryRun?: boolean;
  wait: boolean;
  timeout?: number;
}

const MODES = [
  new Option('--release', 'send a held correction, or an invoice held for its date, unchanged'),
  new Option('--send-anyway', 'send an offline invoice that was refused here, so that KSeF judges it'),
  new Option('--outcomes', 'send nothing, and publish the outcomes again'),
  new Option('--archive', 'read the invoices in the archive, and send those that the ledger lacks'),
  new Option('--dead-letters', "read Kafka's dead-letter topic"),
  new Option('--topic [name]', 'read an input topic again, leaving the live group alone'),
];

export function define(command: Command): void {
  filterOptions(command);
  for (const mode of MODES) {
    command.addOption(mode.conflicts(MODES.filter((other) => other !== mode).map((other) => other.attributeName())));
  }
  commonOptions(command)
    .option('--partition <list>', 'only these partitions, such as 0,2', (text) => text.split(',').map(wholeNumber))
    .option('--from-offset <offset>', 'the first to read', wholeNumber)
    .option('--to-offset <offset>', 'the last to read', wholeNumber)
    .option('--dry-run', 'say what would happen')
    .option('--no-wait', 'leave the invoices queued for `serve`')
    .option('--timeout <time>', 'stop waiting for KSeF after this long, such as 90s', timeoutMs)
    .action(replay);
}

async function replay(ids: string[], options: Options): Promise<void> {
  const filter = filterOf(ids, options);
  const openSource = sourceOf(options, filter);
  const action = actionOf(options);
  const sends = options.wait && !options.dryRun && action !== 'republish';
  const signal = stopSignal();
  const replayed = new Set<number>();
  const actor: ActionOptions = { who: operatorName(), dryRun: options.dryRun, signal };
  if (sends) {
    actor.onDone = (done) => {
      for (const id of done) replayed.add(Number(id));
    };
  }

  await withRuntime(await loadSettings(options), { role: sends ? 'command' : 'reader' }, async (runtime) => {
    const { engine } = runtime;
    const report = await (openSource
      ? replayInputs(engine, await openSource(runtime), actor)
      : actOnInvoices(engine.core, action, filter, actor));
    if (!options.json) await print(reportText(report));
    const outcomes = sends ? await followReplayed(runtime, [...replayed], signal, options.timeout) : undefined;
    if (options.json) await printJson({ ...report, outcomes });
    else if (outcomes && replayed.size > 0) await print(`Now: ${countsText(outcomes)}\n`);
    const anyFailed = Object.keys(outcomes ?? {}).some((status) => status !== 'accepted');
    if (anyFailed || signal.aborted || (ids.length > 0 && leftUndone(report))) process.exitCode = EXIT_INPUT_FAILED;
  });
}

function actionOf({ release, sendAnyway, outcomes }: Options): InvoiceAction {
  if (release) return 'release';
  if (sendAnyway) return 'send_anyway';
  return outcomes ? 'republish' : 'replay';
}

/** An invoice that is accepted or on its way is where a replay would have brought it. */
function leftUndone(report: ActionReport | InputsReport): boolean {
  if ('inputs' in report) return false;
  return report.matched === 0 || report.skipped.some(({ reason }) => reason !== 'accepted' && reason !== 'under_way');
}

function reportText(report: ActionReport | InputsReport): string {
  if (!('inputs' in report)) return actionText(report);
  return `Inputs read: ${countsText(report.inputs)}\n${report.dry_run ? DRY_RUN_NOTE : ''}`;
}
