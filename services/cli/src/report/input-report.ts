import type { OutcomeError } from '@ksef-pipeline/engine/outcome/outcome';
import { count, counted } from '@ksef-pipeline/engine/words';
import { print } from './output.ts';
import { duration, paint, paintStatus, printable } from './text.ts';

/** What `submit` and `validate` both say of an input. */
export interface Verdict {
  source: string | null;
  status: string;
  ksef_number?: string | null;
  error: OutcomeError | null;
}

const SUCCESSES_SHOWN_MAX = 30;
const FAILURES_SHOWN_MAX = 50;
const SKIPPED_SHOWN_MAX = 3;

/** Prints verdicts as they come, as JSON lines or for a person, and ends with a summary. */
export class InputReport {
  readonly #json: boolean;
  readonly #startMs = performance.now();
  readonly #counts = new Map<string, number>();
  /** Shown only if the whole job turns out small. */
  readonly #successes: Verdict[] = [];
  #errors = 0;
  total = 0;
  failures = 0;

  constructor(options: { json?: boolean }) {
    this.#json = options.json ?? false;
  }

  async add(verdicts: Verdict[]): Promise<void> {
    const shown: Verdict[] = [];
    for (const verdict of verdicts) {
      this.total++;
      this.#counts.set(verdict.status, (this.#counts.get(verdict.status) ?? 0) + 1);
      if (verdict.status === 'accepted' || verdict.status === 'valid') {
        if (this.total <= SUCCESSES_SHOWN_MAX) this.#successes.push(verdict);
      } else {
        this.failures++;
        // One that is merely on its way has nothing to say but its count.
        if (verdict.error && ++this.#errors <= FAILURES_SHOWN_MAX) shown.push(verdict);
      }
    }
    await print(this.#json ? verdicts.map((verdict) => `${JSON.stringify(verdict)}\n`).join('') : verdictLines(shown));
  }

  /** Beside JSON the summary goes to standard error. */
  async finish(skipped: string[], notes: string[] = []): Promise<void> {
    const counts = [...this.#counts].sort(([, a], [, b]) => b - a).map(([status, n]) => `${count(n)} ${status}`);
    const headline = `${counted(this.total, 'input')} in ${duration(performance.now() - this.#startMs)}`;
    const summary = [[headline, counts.join(', ')].filter(Boolean).join(': '), ...skippedNote(skipped), ...notes];
    if (this.#json) return void process.stderr.write(`${summary.join('\n')}\n`);
    const unshown = this.#errors - FAILURES_SHOWN_MAX;
    if (unshown > 0) await print(paint('dim', `and ${count(unshown)} more; --json lists every input\n`));
    if (this.total <= SUCCESSES_SHOWN_MAX) await print(verdictLines(this.#successes));
    await print(`${summary.join('\n')}\n`);
  }
}

export function verdictLines(verdicts: Verdict[]): string {
  return verdicts
    .map(({ status, source, ksef_number, error }) => {
      const detail = error ? `${error.code}: ${error.message}` : (ksef_number ?? '');
      return `${paintStatus(status, status.padEnd(8))}  ${printable(`${source}  ${detail}`).trimEnd()}\n`;
    })
    .join('');
}

function skippedNote(skipped: string[]): string[] {
  if (skipped.length === 0) return [];
  const names = skipped.slice(0, SKIPPED_SHOWN_MAX).join(', ') + (skipped.length > SKIPPED_SHOWN_MAX ? ', ...' : '');
  return [
    `Skipped ${count(skipped.length)} (not .xml, .ndjson or .jsonl, or a folder already read): ${printable(names)}`,
  ];
}
