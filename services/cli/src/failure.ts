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
