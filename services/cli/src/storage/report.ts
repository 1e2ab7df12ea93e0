import type { Problem } from '@ksef-pipeline/engine/archive/read-file';
import { count } from '@ksef-pipeline/engine/words';
import { EXIT_INPUT_FAILED } from '../failure.ts';
import { print, printJson } from '../report/output.ts';
import { paint, printable } from '../report/text.ts';

const PROBLEMS_SHOWN_MAX = 50;

/** Prints the result as JSON or as these lines. Any problem makes the exit status 1. */
export async function report(
  { json }: { json?: boolean },
  result: object,
  lines: string[],
  problems: Problem[] = [],
): Promise<void> {
  if (problems.length > 0) process.exitCode = EXIT_INPUT_FAILED;
  if (json) return printJson(result);
  const shown = problems.slice(0, PROBLEMS_SHOWN_MAX);
  const listed = shown.map(({ key, problem }) => `  ${paint('red', key)}: ${printable(problem)}`);
  if (problems.length > shown.length)
    listed.push(`  and ${count(problems.length - shown.length)} more; --json lists all`);
  await print([...lines, ...listed].map((line) => `${line}\n`).join(''));
}

export function megabytes(bytes: number): string {
  return `${(bytes / 1e6).toFixed(1)} MB`;
}
