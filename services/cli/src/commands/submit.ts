import { ACCESS_HOLDS } from '@ksef-pipeline/engine/send/context-holds';
import { readNodes } from '@ksef-pipeline/ledger/leases';
import type { Command } from 'commander';
import { hasCredentials } from '../credentials.ts';
import { CommandError, EXIT_INPUT_FAILED } from '../failure.ts';
import { headersOf, type InputOptions, takeInputs } from '../inputs/arguments.ts';
import { isSmallJob, readChunks } from '../inputs/chunks.ts';
import { findFiles } from '../inputs/find-files.ts';
import { ledgerPlace } from '../open-ledger.ts';
import { timeoutMs } from '../options/values.ts';
import { InputReport } from '../report/input-report.ts';
import { printable } from '../report/text.ts';
import { type Runtime, withRuntime } from '../runtime.ts';
import { type ConfigOption, configOption, loadSettings } from '../settings/load.ts';
import type { Settings } from '../settings/schema.ts';
import { stopSignal } from '../stop-signal.ts';
import { inspectFiles } from '../submit/inspect-files.ts';
import { HURRIED_DRAIN_MS, submitFiles } from '../submit/submit-files.ts';

interface Options extends InputOptions, ConfigOption {
  dryRun?: boolean;
  timeout?: number;
}

const TO_GO_ON = 'What was recorded is safe in the ledger: run the same command again, or `serve`, to go on.';

export function define(command: Command): void {
  takeInputs(command)
    .option('--urgent', 'use the online lane, which is quicker and has a small budget')
    .option('--dry-run', 'check the settings and the inputs; record and send nothing')
    .option('--timeout <time>', 'stop waiting for KSeF this long after the start, such as 90s', timeoutMs)
    .addOption(configOption())
    .action(async (paths: string[], options: Options) => {
      const settings = await loadSettings(options);
      await (options.dryRun ? rehearse : submit)(paths, options, settings);
    });
}

function rehearse(paths: string[], options: Options, settings: Settings): Promise<void> {
  const known = new Set(settings.sellers.filter(hasCredentials).map(({ context }) => context.value));
  const notes = (contexts: Set<string>) => [
    ...[...contexts]
      .filter((context) => !known.has(context))
      .map((context) => `No credentials are set for ${context}.`),
    'This was a dry run: nothing was recorded or sent.',
  ];
  const production = settings.ksef.name === 'production';
  return inspectFiles(paths, { ...options, production, threads: settings.process.workerThreads, notes });
}

async function submit(paths: string[], options: Options, settings: Settings): Promise<void> {
  const { found, skipped } = findFiles(paths);
  const report = new InputReport(options);
  const interrupt = stopSignal();
  const denials = new Set<string>();
  let unfinished = false;

  await withRuntime(settings, { role: 'command', small: isSmallJob(found) }, async (runtime) => {
    const { engine } = runtime;
    await requireSender(runtime);
    process.stderr.write(
      `Sending to KSeF (${settings.ksef.environment}); the ledger is ${await ledgerPlace(settings)}\n`,
    );
    await submitFiles({
      engine,
      chunks: readChunks(found, { headers: headersOf(options), signal: interrupt }),
      interrupt,
      timeoutMs: options.timeout,
      report(outcomes) {
        for (const { status, error } of outcomes) {
          if (status === 'held' && error && ACCESS_HOLDS.includes(error.code)) denials.add(printable(error.message));
          unfinished ||= status === 'queued' || status === 'sending';
        }
        return report.add(outcomes);
      },
    });
    const cutShort = interrupt.aborted ? 'Interrupted.' : unfinished && 'Timed out.';
    await report.finish(skipped, cutShort ? [`${cutShort} ${TO_GO_ON}`] : []);
    const hurried = cutShort || denials.size > 0;
    await engine.stop(AbortSignal.timeout(hurried ? HURRIED_DRAIN_MS : settings.process.drainDeadline));
  });

  if (denials.size > 0) throw new CommandError([...denials, TO_GO_ON].join('\n'));
  if (report.failures > 0 || interrupt.aborted) process.exitCode = EXIT_INPUT_FAILED;
}

/** Beside a service, a command needs no credentials of its own. */
async function requireSender({ settings, ledger, clock }: Runtime): Promise<void> {
  if (settings.sellers.some(hasCredentials)) return;
  if ((await readNodes(ledger)).some((node) => node.steady && node.expiresAtMs > clock.nowMs())) return;
  throw new CommandError(
    'no seller has credentials. Set KSEF_NIP with KSEF_CERT_FILE or KSEF_TOKEN, or list sellers in a --config file',
  );
}
