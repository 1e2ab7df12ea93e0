#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import manifest from '../../../package.json' with { type: 'json' };
import { COMMANDS } from './commands/list.ts';
import { EXIT_CANNOT_WORK, reportFailure } from './failure.ts';

async function run(args: string[]): Promise<void> {
  const program = new Command('ksef-pipeline')
    .description(manifest.description)
    .version(manifest.version)
    .showHelpAfterError('Add --help for usage.')
    .exitOverride();
  const wanted = args[0] === 'help' ? args[1] : args[0];
  for (const { name, summary, load } of COMMANDS) {
    const command = program.command(name).summary(summary).description(summary);
    if (name === wanted) (await load()).define(command);
  }
  await program.parseAsync(args, { from: 'user' });
}

/** Does not wait for what the failure left behind, such as an open standard input. */
function fail(error: unknown): void {
  reportFailure(error);
  process.stderr.write('', () => process.exit(EXIT_CANNOT_WORK));
}

process.on('uncaughtException', fail);

run(process.argv.slice(2)).catch((error: unknown) => {
  if (error instanceof CommanderError) {
    // Commander has already printed the help or its complaint.
    process.exitCode = error.exitCode === 0 ? 0 : EXIT_CANNOT_WORK;
    return;
  }
  fail(error);
});
