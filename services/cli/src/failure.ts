/** Some input did not succeed. */
export const EXIT_INPUT_FAILED = 1;
/** Usage, settings or credentials kept the command from doing its work. */
export const EXIT_CANNOT_WORK = 2;

/** The command cannot do its work. The message gives the cause and the remedy. */
export class CommandError extends Error {}

export function messageOf(error: unknown): string {
  if (error instanceof AggregateError && error.message === '') return error.errors.map(messageOf).join('; ');
  return error instanceof Error ? error.message : String(error);
}

export function reportFailure(error: unknown): void {
  const wantsStack = process.env.KSEF_LOG_LEVEL === 'debug' && error instanceof Error;
  process.stderr.write(`error: ${wantsStack ? error.stack : messageOf(error)}\n`);
}

/** The command did its work, and what was asked for is not there. */
export function reportInputFailure(message: string): void {
  process.stderr.write(`${message}\n`);
  process.exitCode = EXIT_INPUT_FAILED;
}
