import type { Engine } from '@ksef-pipeline/engine/engine';
import type { ReaderOptions } from '@ksef-pipeline/engine/sync/reader';
import { normalizeContext } from '@ksef-pipeline/invoice/context-id';
import { InvalidArgumentError, Option } from 'commander';
import { z } from 'zod';
import { CommandError } from '../failure.ts';
import { duration } from '../report/text.ts';
import { stopSignal } from '../stop-signal.ts';

export function dateOption(flags: string, about: string): Option {
  return new Option(flags, about).argParser((text) => {
    if (z.iso.date().safeParse(text).success && text >= '2020') return text;
    throw new InvalidArgumentError('It must be a date such as 2027-01-31, in 2020 or later.');
  });
}

export function contextOption(): Option {
  return new Option('--context <nip>', 'only this seller of the settings').argParser((text) => {
    const context = normalizeContext(text);
    if (context) return context.value;
    throw new InvalidArgumentError('It must be a NIP with a right checksum, or another context.');
  });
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
