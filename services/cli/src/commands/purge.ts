import { type Purged, purge } from '@ksef-pipeline/engine/archive/purge';
import { recordAction } from '@ksef-pipeline/engine/operate/action-log';
import { counted } from '@ksef-pipeline/engine/words';
import { addDays, warsawDate, warsawDayStartMs } from '@ksef-pipeline/invoice/warsaw-time';
import { compactSqlite } from '@ksef-pipeline/ledger/sqlite/maintenance';
import type { Command } from 'commander';
import { CommandError, messageOf } from '../failure.ts';
import { embeddedLedgerPath } from '../open-ledger.ts';
import { operatorName } from '../operate/operator-name.ts';
import { withReader } from '../operate/with-reader.ts';
import { type CommonOptions, commonOptions } from '../options/common.ts';
import { calendarDay, contextId } from '../options/values.ts';
import type { Runtime } from '../runtime.ts';
import type { Settings } from '../settings/schema.ts';
import { report } from '../storage/report.ts';

interface Options extends CommonOptions {
  before: string;
  seller?: string;
  dryRun?: boolean;
  compact: boolean;
}

export function define(command: Command): void {
  commonOptions(command)
    .requiredOption('--before <date>', 'what ended before this date in Warsaw; it cannot be brought back', calendarDay)
    .option('--seller <nip>', 'only this context', contextId)
    .option('--dry-run', 'count what would be removed, and change nothing')
    .option('--no-compact', "do not rewrite the embedded ledger's file, which pauses other processes")
    .action(async (options: Options) => {
      const { before, dryRun = false } = options;
      const { purged, settings } = await withReader(options, (runtime) => run(runtime, options));
      // Only once the ledger is closed: it blocks this thread, and would wait in vain for a transaction of ours.
      const compacted = !dryRun && options.compact && !settings.database.url;
      if (compacted) compact(embeddedLedgerPath(settings));
      const result = { dry_run: dryRun, before, ...purged, compacted };
      await report(options, result, linesOf(purged, dryRun, compacted), purged.files_left);
    });
}

async function run(
  { ledger, archive, clock, settings }: Runtime,
  options: Options,
): Promise<{ purged: Purged; settings: Settings }> {
  const { before, seller, dryRun = false } = options;
  const tomorrow = addDays(warsawDate(clock.nowMs()), 1);
  if (before > tomorrow) throw new CommandError(`${before} is yet to come. To purge everything, give ${tomorrow}.`);
  const purged = await purge(
    { ledger, archive },
    { before, beforeMs: warsawDayStartMs(before), context: seller },
    dryRun,
  );
  const { files_left, ...counts } = purged;
  if (!dryRun) await ledger.write((tx) => recordAction(tx, operatorName(), 'purge', { before, seller }, counts));
  return { purged, settings };
}

function compact(path: string): void {
  try {
    compactSqlite(path);
  } catch (error) {
    throw new CommandError(
      `all is purged, but traces remain in ${path}, which could not be rewritten: ${messageOf(error)}. Run this again.`,
    );
  }
}

function linesOf(purged: Purged, dryRun: boolean, compacted: boolean): string[] {
  const { invoices, downloads, files, kept_unresolved, files_left } = purged;
  const what = `${counted(invoices, 'invoice')}, ${counted(downloads, 'downloaded invoice')} and ${counted(files, 'archive file')}`;
  return [
    dryRun ? `This would remove the content of ${what}. Nothing was changed.` : `Removed the content of ${what}.`,
    kept_unresolved > 0 && `Kept whole, as waiting or unresolved: ${counted(kept_unresolved, 'invoice')}.`,
    !dryRun && !compacted && "Traces remain in the database's files until it is vacuumed in full.",
    files_left.length > 0 && 'These files stay:',
  ].filter((line) => line !== false);
}
