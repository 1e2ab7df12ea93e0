import type { Engine } from '@ksef-pipeline/engine/engine';
import type { ReaderOptions } from '@ksef-pipeline/engine/sync/reader';
import { Option } from 'commander';
import { CommandError } from '../failure.ts';
import { contextId } from '../options/values.ts';
import { duration } from '../report/text.ts';
import { stopSignal } from '../stop-signal.ts';

export function contextOption(): Option {
  return new Option('--context <nip>', 'only this seller of the settings').argParser(contextId);
}

export function contextsToRead(engine: Engine, only: string | undefined): string[] {
  const contexts = [...engine.connections.keys()].filter((context) => context === (only ?? context));
  if (contexts.length > 0) return contexts;
  throw new CommandError(
    `${only ? `the seller ${only} has no` : 'no seller has'} credentials. Set KSEF_NIP, and KSEF_TOKEN or KSEF_CERT_FILE.`,
  );
}

/** Runs work that reads from KSeF: it says when it waits for the budget, and ends at Ctrl-C. */
export async function whileReading<T>(work: (options: ReaderOptions) => Promise<T>): Promise<T> {
  const signal = stopSignal();
  const onWait: ReaderOptions['onWait'] = ({ group, untilMs }) => {
    process.stderr.write(`Waiting ${duration(untilMs - Date.now())} for KSeF's limit on ${group} calls\n`);
  };
  try {
    return await work({ signal, onWait });
  } catch (error) {
    throw signal.aborted ? new CommandError('stopped before the end. It is safe to run again.') : error;
  }
}
