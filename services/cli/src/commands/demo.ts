import { hash } from 'node:crypto';
import { count } from '@ksef-pipeline/engine/words';
import { type Command, Option } from 'commander';
import { type Audit, audit, isClean } from '../demo/audit.ts';
import { DEMO_COUNT_MIN, DEMO_NIP, demoChunks, demoInvoice, REJECTED_NUMBER } from '../demo/invoices.ts';
import { withDemoStage } from '../demo/stage.ts';
import { EXIT_INPUT_FAILED } from '../failure.ts';
import { within } from '../options/values.ts';
import { verdictLines } from '../report/input-report.ts';
import { print, printJson } from '../report/output.ts';
import { duration, paint, table } from '../report/text.ts';
import { stopSignal } from '../stop-signal.ts';
import { type InputOutcome, submitFiles } from '../submit/submit-files.ts';

const COUNT_MAX = 100_000;
const ACCEPTED_SHOWN = 3;

interface Options {
  count: number;
  serve?: boolean;
  port: number;
  json?: boolean;
}

export function define(command: Command): void {
  const port = new Option('--port <number>', 'where --serve listens; 0 is any free port').argParser(within(0, 65_535));
  command
    .option('--count <number>', 'how many invoices to make up', within(DEMO_COUNT_MIN, COUNT_MAX), 5000)
    .addOption(new Option('--serve', 'keep traffic running, and print a link to the console').conflicts('count'))
    .addOption(port.default(0).implies({ serve: true }))
    .option('--json', 'print one JSON object')
    .action(async (options: Options) =>
      options.serve ? (await import('../demo/serving.ts')).serveDemo(options) : runDemo(options),
    );
}

async function runDemo(options: Options): Promise<void> {
  const interrupt = stopSignal();
  const startMs = performance.now();
  const outcomes: InputOutcome[] = [];
  if (!options.json) {
    await print(`Sending ${count(options.count)} made-up invoices, a few of them faulty, to a simulated KSeF.\n\n`);
  }
  const faults = {
    close_reply_lost: { count: 1 },
    invoice_rejected: { hashes: [hash('sha256', demoInvoice(REJECTED_NUMBER), 'base64')] },
  };
  const plan = { role: 'command' as const, sellers: [DEMO_NIP], simulator: { keepBodies: false, faults } };
  const checked = await withDemoStage(plan, async ({ engine }, simulator) => {
    const chunks = demoChunks(options.count, interrupt);
    await submitFiles({ engine, chunks, interrupt, report: async (some) => void outcomes.push(...some) });
    return audit(outcomes, simulator);
  });
  const invoices: Record<string, number> = {};
  for (const { status } of outcomes) invoices[status] = (invoices[status] ?? 0) + 1;
  const elapsedMs = Math.round(performance.now() - startMs);
  if (options.json) await printJson({ invoices, audit: checked, elapsed_ms: elapsedMs });
  else await print([examples(outcomes), totals(outcomes, invoices, elapsedMs), auditText(checked)].join('\n'));
  if (!isClean(checked) || interrupt.aborted) process.exitCode = EXIT_INPUT_FAILED;
}

function examples(outcomes: InputOutcome[]): string {
  const accepted = outcomes.filter(({ status }) => status === 'accepted').slice(0, ACCEPTED_SHOWN);
  return verdictLines([...accepted, ...outcomes.filter(({ error }) => error !== null)]);
}

function totals(outcomes: InputOutcome[], invoices: Record<string, number>, elapsedMs: number): string {
  const counts = Object.entries(invoices).map(([status, number]) => `${count(number)} ${status}`);
  return paint('bold', `${count(outcomes.length)} inputs in ${duration(elapsedMs)}: ${counts.join(', ')}\n`);
}

function auditText(checked: Audit): string {
  const rows: [number, string][] = [
    [checked.held_by_ksef, 'invoices registered (one file came twice, and was sent once)'],
    [checked.replies_lost, 'reply to a batch close dropped on purpose'],
    [checked.wrong_numbers + checked.unfinished, 'lost, or under a wrong number'],
    [checked.sent_twice, 'sent twice'],
    [checked.rate_limited, "calls over KSeF's rate limits"],
  ];
  return `The simulator's own record:\n${table(
    rows.map(([number, what]) => [count(number), what]),
    [0],
  )}`;
}
