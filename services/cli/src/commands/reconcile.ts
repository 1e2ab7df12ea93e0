import type { Period } from '@ksef-pipeline/engine/reconcile/expected';
import { type ReconcileResult, reconcile } from '@ksef-pipeline/engine/reconcile/reconcile';
import {
  DIFFERENCES,
  type Difference,
  type DifferenceKind,
  differenceCount,
  type Reconciliation,
} from '@ksef-pipeline/engine/reconcile/report';
import { count, counted } from '@ksef-pipeline/engine/words';
import { addDays, warsawDate } from '@ksef-pipeline/invoice/warsaw-time';
import type { Command } from 'commander';
import { contextOption, contextsToRead, whileReading } from '../downloads/reading.ts';
import { CommandError, EXIT_INPUT_FAILED } from '../failure.ts';
import { type CommonOptions, commonOptions } from '../options/common.ts';
import { ksefDay } from '../options/values.ts';
import { print } from '../report/output.ts';
import { printable } from '../report/text.ts';
import { withRuntime } from '../runtime.ts';
import { loadSettings } from '../settings/load.ts';

interface Options extends CommonOptions, Partial<Period> {
  context?: string;
  adopt?: boolean;
}

/** Prints the differences as they are found, however many there are. */
interface Printer {
  onDifferences(differences: Difference[]): Promise<void>;
  end(results: ReconcileResult[]): Promise<void>;
}

export function define(command: Command): void {
  command
    .option('--from <date>', 'the first day, in Warsaw (default: the last KSEF_RECONCILE_DAYS days)', ksefDay)
    .option('--to <date>', 'the last day (default: today)', ksefDay)
    .addOption(contextOption())
    .option('--adopt', 'record what other software sent as accepted, so that it counts as a duplicate here');
  commonOptions(command).action(run);
}

async function run(options: Options): Promise<void> {
  const settings = await loadSettings(options);
  const today = warsawDate(Date.now());
  const { to = today, from = addDays(to, 1 - settings.sync.reconcileDays), adopt = false } = options;
  if (from > to || from > today) throw new CommandError(`--from (${from}) must not be later than --to, or than today.`);
  const { onDifferences, end } = options.json ? jsonPrinter() : textPrinter();
  const results = await withRuntime(settings, { role: 'reader', small: true }, ({ engine }) => {
    const contexts = contextsToRead(engine, options.context);
    return whileReading((reading) => reconcile(engine, contexts, { ...reading, from, to, adopt, onDifferences }));
  });
  await end(results);
  const causes = results.flatMap((result) =>
    'error' in result ? printable(`${result.context}: ${result.error}`) : [],
  );
  if (causes.length > 0) throw new CommandError(`the comparison is incomplete.\n  ${causes.join('\n  ')}`);
  if ((results as Reconciliation[]).some(differenceCount)) process.exitCode = EXIT_INPUT_FAILED;
}

function jsonPrinter(): Printer {
  const opening = '{"differences":[';
  let isOpen = false;
  return {
    async onDifferences(differences) {
      await print((isOpen ? ',' : opening) + JSON.stringify(differences).slice(1, -1));
      isOpen = true;
    },
    end: (results) => print(`${isOpen ? '' : opening}],"contexts":${JSON.stringify(results)}}\n`),
  };
}

function textPrinter(): Printer {
  const line = ({ kind, adopted, ksef_number, invoice_number }: Difference): string =>
    `${(adopted ? 'adopted' : kind).padEnd(15)}  ${printable(`${ksef_number}  ${invoice_number}`)}\n`;
  return {
    onDifferences: (differences) => print(differences.map(line).join('')),
    end: (results) => print(results.map((result) => ('error' in result ? '' : summaryText(result))).join('')),
  };
}

function summaryText(result: Reconciliation): string {
  const { context, from, to, matched, checked_through } = result;
  const notes: [number, string][] = [
    ...Object.entries(result.differences).map(([kind, found]): [number, string] => [
      found,
      `${kind}: ${DIFFERENCES[kind as DifferenceKind]}`,
    ]),
    [result.adopted, 'adopted'],
    [result.too_recent, 'too recent to judge'],
    [result.issued_by_buyers, 'self-billed by buyers, and not compared'],
  ];
  const lines = notes.filter(([found]) => found > 0).map(([found, note]) => `  ${count(found)} ${note}\n`);
  const differences = counted(differenceCount(result), 'difference');
  return `${context}, ${from} to ${to}: ${count(matched)} matched, ${differences}; checked until ${checked_through}\n${lines.join('')}`;
}
