import { catchUp } from '@ksef-pipeline/engine/archive/catch-up';
import { readArchiveLag } from '@ksef-pipeline/engine/archive/health';
import { joinArchive } from '@ksef-pipeline/engine/archive/identity';
import { pruneLedger } from '@ksef-pipeline/engine/archive/prune';
import { restoreLedger } from '@ksef-pipeline/engine/archive/restore';
import { verifyArchive } from '@ksef-pipeline/engine/archive/verify';
import { count, counted } from '@ksef-pipeline/engine/words';
import type { Command } from 'commander';
import { withReader } from '../operate/with-reader.ts';
import { type CommonOptions, commonOptions } from '../options/common.ts';
import { calendarDay, contextId } from '../options/values.ts';
import { type Progress, withProgress } from '../report/progress.ts';
import type { Runtime } from '../runtime.ts';
import { megabytes, report } from '../storage/report.ts';

type VerifyOptions = CommonOptions & { seller?: string; from?: string; to?: string };
type WriteOptions = CommonOptions & { adopt?: boolean };

export function define(command: Command): void {
  commonOptions(command.command('verify'))
    .description('Check every hash in the archive, and that no file is missing')
    .option('--seller <nip>', 'only this context', contextId)
    .option('--from <date>', 'only files of this date or later', calendarDay)
    .option('--to <date>', 'only files of this date or earlier', calendarDay)
    .action((options: VerifyOptions) => withReader(options, (runtime) => verify(runtime, options)));
  commonOptions(command.command('restore'))
    .description('Rebuild an empty ledger from the archive, so that nothing in it is sent again')
    .action((options: CommonOptions) => withReader(options, (runtime) => restore(runtime, options)));
  commonOptions(command.command('write'))
    .description('Archive now what is due; serve and submit do this by themselves')
    .option('--adopt', 'take this store as the archive, though the ledger began another')
    .action((options: WriteOptions) => withReader(options, (runtime) => write(runtime, options)));
}

async function verify({ ledger, archive, clock }: Runtime, options: VerifyOptions): Promise<void> {
  const progress: Progress = { share: 0, text: 'checking' };
  const selection = { context: options.seller, from: options.from, to: options.to };
  const verified = await withProgress(
    () => progress,
    () => verifyArchive({ ledger, archive }, selection, (share) => Object.assign(progress, { share })),
  );
  const { files, bytes, invoices, upos, downloads, problems } = verified;
  const { sessions } = await readArchiveLag(ledger, clock.nowMs());
  const held = [counted(invoices, 'invoice'), counted(upos, 'UPO page'), counted(downloads, 'downloaded invoice')];
  const verdict = files === 0 ? 'There is nothing to check.' : 'Every hash is right.';
  const lines = [
    `Checked ${counted(files, 'file')} (${megabytes(bytes)}) in ${archive.location}: ${held.join(', ')}.`,
    ...(sessions > 0 ? [`Not archived yet: ${counted(sessions, 'session')}.`] : []),
    problems.length > 0 ? `Found ${counted(problems.length, 'problem')}:` : verdict,
  ];
  await report(options, { archive: archive.location, ...verified, sessions_waiting: sessions }, lines, problems);
}

async function restore({ ledger, archive }: Runtime, options: CommonOptions): Promise<void> {
  let read = 0;
  const restored = await withProgress(
    () => ({ share: undefined, text: `${counted(read, 'file')} read` }),
    () => restoreLedger({ ledger, archive }, () => read++),
  );
  const { files, invoices, downloads, problems } = restored;
  const held = Object.entries({ ...invoices, downloaded: downloads }).filter(([, number]) => number > 0);
  const summary = held.map(([status, number]) => `${count(number)} ${status}`).join(', ') || 'no invoices';
  const lines = [`Restored ${counted(files, 'file')} from ${archive.location}: ${summary}.`];
  if (problems.length > 0) lines.push('These were left out. Mend them from a copy, and run this again:');
  await report(options, { archive: archive.location, ...restored }, lines, problems);
}

async function write({ ledger, archive, clock, settings }: Runtime, options: WriteOptions): Promise<void> {
  const storage = { ledger, archive };
  await joinArchive(storage, options.adopt);
  const pruneByMs = clock.nowMs() - settings.archive.pruneAfter;
  // First, since it finds the sessions whose files are lost and can still be written again.
  await pruneLedger(storage, pruneByMs);
  const written = await catchUp(storage, { pruneByMs });
  const line = `Wrote ${counted(written.files, 'file')} with ${counted(written.invoices, 'invoice')} to ${archive.location}.`;
  await report(options, { archive: archive.location, ...written }, [line]);
}
