import { existsSync } from 'node:fs';
import { systemClock as clock } from '@ksef-pipeline/ksef/system-clock';
import { moveLedger } from '@ksef-pipeline/ledger/postgres/move';
import type { Command } from 'commander';
import { CommandError } from '../failure.ts';
import { embeddedLedgerPath, ledgerPlace, openDatabase, openEmbedded } from '../open-ledger.ts';
import { type CommonOptions, commonOptions } from '../options/common.ts';
import { print, printJson } from '../report/output.ts';
import type { Secret } from '../settings/declare.ts';
import { loadSettings } from '../settings/load.ts';
import type { Settings } from '../settings/schema.ts';

export function define(command: Command): void {
  commonOptions(command, 'print the result as JSON')
    .description(
      'Copy the ledger in KSEF_DATA_DIR into the empty database at DATABASE_URL, check every row, and retire the ' +
        'old ledger so that it can never send again. Stop the service first. Safe to repeat if it is cut short.',
    )
    .action(async (options: CommonOptions) => {
      const settings = await loadSettings(options);
      const [from, to] = [embeddedLedgerPath(settings), await ledgerPlace(settings)];
      if (!settings.database.url) throw new CommandError('DATABASE_URL is required: it names the database to move to');
      if (!existsSync(from)) throw new CommandError(`there is no ledger at ${from}. Set KSEF_DATA_DIR to its folder`);
      const rows = await move(settings.database.url, settings, to);
      if (options.json) return printJson({ from, to, already_moved: !rows, rows: rows ?? {} });
      const total = Object.values(rows ?? {}).reduce((sum, count) => sum + count, 0);
      const what = rows
        ? `Copied and checked ${rows.invoices} invoices (${total} rows in all)`
        : 'Nothing was left to copy';
      await print(`${what}.\nThe ledger is now in PostgreSQL at ${to}.\n${from} is retired, and may be deleted.\n`);
    });
}

async function move(url: Secret, settings: Settings, targetName: string): ReturnType<typeof moveLedger> {
  const source = await openEmbedded(settings, clock);
  try {
    const target = await openDatabase(url, settings, clock);
    return await moveLedger({ source, target, targetName, nowMs: clock.nowMs() }).finally(target.close);
  } finally {
    await source.close();
  }
}
