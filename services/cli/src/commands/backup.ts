import { existsSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { counted } from '@ksef-pipeline/engine/words';
import { backUpSqlite } from '@ksef-pipeline/ledger/sqlite/maintenance';
import type { Command } from 'commander';
import { CommandError, messageOf } from '../failure.ts';
import { embeddedLedgerPath } from '../open-ledger.ts';
import { type CommonOptions, commonOptions } from '../options/common.ts';
import { loadSettings } from '../settings/load.ts';
import { megabytes, report } from '../storage/report.ts';

export function define(command: Command): void {
  commonOptions(command)
    .argument('<path>', 'a new file, or a folder in which to make one that is named for the time')
    .action(async (path: string, options: CommonOptions) => {
      const settings = await loadSettings(options);
      if (settings.database.url) throw new CommandError('the ledger is in PostgreSQL. Back it up with pg_dump.');
      const ledgerPath = embeddedLedgerPath(settings);
      if (!existsSync(ledgerPath)) throw new CommandError(`there is no ledger at ${ledgerPath}. Check KSEF_DATA_DIR.`);
      const file = targetOf(resolve(path));
      const { invoices } = await backUpSqlite(ledgerPath, file).catch((error) => {
        throw new CommandError(`the ledger cannot be copied to ${file}: ${messageOf(error)}`);
      });
      const bytes = statSync(file).size;
      await report(options, { file, bytes, invoices }, [
        `Copied the ledger, with ${counted(invoices, 'invoice')}, to ${file} (${megabytes(bytes)}).`,
        "Archived invoices' XML and UPOs are in the archive, which needs a backup of its own.",
      ]);
    });
}

function targetOf(path: string): string {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return path;
  return join(path, `ledger-${new Date().toISOString().replace(/[-:]|\.\d+/g, '')}.sqlite`);
}
