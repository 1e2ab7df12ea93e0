import { type Overview, readOverview } from '@ksef-pipeline/engine/operate/overview';
import { Alarm } from '@ksef-pipeline/engine/timing/alarm';
import { type Command, Option } from 'commander';
import { EXIT_INPUT_FAILED } from '../failure.ts';
import { ledgerPlace } from '../open-ledger.ts';
import { type CommonOptions, commonOptions, withReader } from '../operate/options.ts';
import { print, printJson } from '../report/output.ts';
import { statusText } from '../report/status-text.ts';
import type { Runtime } from '../runtime.ts';
import { stopSignal } from '../stop-signal.ts';

interface Options extends CommonOptions {
  watch?: boolean;
  check?: boolean;
}

const WATCH_EVERY_MS = 2000;
const CLEAR_SCREEN = '\x1b[H\x1b[J';

export function define(command: Command): void {
  commonOptions(command)
    .option('--check', 'exit with 1 if a person is needed')
    .addOption(new Option('--watch', 'show it again every two seconds, until interrupted').conflicts('check'))
    .action((options: Options) =>
      withReader(options, async (runtime) => {
        if (options.watch) return watch(runtime, options);
        const { needs_person } = await show(runtime, options);
        if (options.check && needs_person) process.exitCode = EXIT_INPUT_FAILED;
      }),
    );
}

async function watch(runtime: Runtime, options: Options): Promise<void> {
  const stop = stopSignal();
  const alarm = new Alarm(runtime.clock);
  while (!stop.aborted && process.stdout.writable) {
    await show(runtime, options, process.stdout.isTTY ? CLEAR_SCREEN : '\n');
    await alarm.wait(stop, runtime.clock.nowMs() + WATCH_EVERY_MS);
  }
}

async function show({ engine, settings, clock }: Runtime, options: Options, before = ''): Promise<Overview> {
  const status = await readOverview(engine.core);
  const place = { environment: settings.ksef.environment, ledger: await ledgerPlace(settings) };
  await (options.json ? printJson({ ...status, ...place }) : print(before + statusText(status, place, clock.nowMs())));
  return status;
}
