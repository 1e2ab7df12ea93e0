import type { Command } from 'commander';
import { type ConfigOption, configOption } from '../settings/load.ts';

export interface CommonOptions extends ConfigOption {
  json?: boolean;
}

export function commonOptions(command: Command, json = 'print one JSON object'): Command {
  return command.option('--json', json).addOption(configOption());
}
