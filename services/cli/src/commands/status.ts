import type { Command } from 'commander';
import { ledgerPlace } from '../open-ledger.ts';
import { print, printJson } from '../report/output.ts';
import { statusText } from '../report/status-text.ts';
import { withRuntime } from '../runtime.ts';
import { type ConfigOption, configOption, loadSettings } from '../settings/load.ts';

export function define(command: Command): void {
  command
    .option('--json', 'print one JSON object')
    .addOption(configOption())
    .action(async (options: ConfigOption & { json?: boolean }) => {
      const settings = await loadSettings(options);
      const status = await withRuntime(settings, { role: 'reader' }, ({ engine }) => engine.status());
      const place = { environment: settings.ksef.environment, ledger: await ledgerPlace(settings) };
      await (options.json ? printJson({ ...status, ...place }) : print(statusText(status, place, Date.now())));
    });
}
