import type { Watcher } from '@ksef-pipeline/engine/operate/attention';
import { type Overview, readOverview } from '@ksef-pipeline/engine/operate/overview';
import { Alarm } from '@ksef-pipeline/engine/timing/alarm';
import { systemClock as clock } from '@ksef-pipeline/ksef/system-clock';
import { type Command, Option } from 'commander';
import { loadSeller } from '../credentials.ts';
import { EXIT_INPUT_FAILED } from '../failure.ts';
import { ledgerPlace, openLedger } from '../open-ledger.ts';
import { type CommonOptions, commonOptions } from '../options/common.ts';
import { print, printJson } from '../report/output.ts';
import { statusText } from '../report/status-text.ts';
import { loadSettings } from '../settings/load.ts';
import type { Settings } from '../settings/schema.ts';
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
    .action(status);
}

/** It starts no engine, so it is quick, and works while the ledger takes no writes. */
async function status(options: Options): Promise<void> {
  const settings = await loadSettings(options);
  const place = { environment: settings.ksef.environment, ledger: await ledgerPlace(settings) };
  const watcher = await openWatcher(settings);
  const show = async (before = ''): Promise<Overview> => {
    const overview = await readOverview(watcher);
    await (options.json
      ? printJson({ ...overview, ...place })
      : print(before + statusText(overview, place, clock.nowMs())));
    return overview;
  };
  try {
    if (options.watch) await repeat(() => show(process.stdout.isTTY ? CLEAR_SCREEN : '\n'));
    else if ((await show()).needs_person && options.check) process.exitCode = EXIT_INPUT_FAILED;
  } finally {
    await watcher.ledger.close();
  }
}

async function openWatcher(settings: Settings): Promise<Watcher> {
  const sellers = await Promise.all(settings.sellers.map(loadSeller));
  const ledger = await openLedger(settings, clock);
  return { ledger, clock, sellers, settings: { freeBytesMin: settings.process.minFreeSpace } };
}

async function repeat(show: () => Promise<unknown>): Promise<void> {
  const stop = stopSignal();
  const alarm = new Alarm(clock);
  while (!stop.aborted && process.stdout.writable) {
    await show();
    await alarm.wait(stop, clock.nowMs() + WATCH_EVERY_MS);
  }
}
