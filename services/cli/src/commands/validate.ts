import { type Command, Option } from 'commander';
import { type InputOptions, takeInputs } from '../inputs/arguments.ts';
import { inspectFiles } from '../submit/inspect-files.ts';

export function define(command: Command): void {
  takeInputs(command)
    .addOption(new Option('--env <name>', 'whose rules apply: production takes no FA(2)').env('KSEF_ENV'))
    .action((paths: string[], options: InputOptions & { env?: string }) =>
      inspectFiles(paths, { ...options, production: options.env?.trim().toLowerCase() === 'production' }),
    );
}
