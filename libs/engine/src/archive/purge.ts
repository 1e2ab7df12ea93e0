import { readSegmentIds } from '@ksef-pipeline/ledger/archive/prune';
import {
  deleteUpo,
  forgetInputFiles,
  isUnsent,
  markSessionsPurging,
  type PurgeCandidate,
  type PurgeScope,
  purgeInputs,
  readCandidates,
  readStaleSessions,
  readUnneededUpos,
  rearchiveInputs,
  reviseSessionsPurged,
} from '@ksef-pipeline/ledger/archive/purge';
import { slices } from '@ksef-pipeline/ledger/bulk';
import type { Sql } from '@ksef-pipeline/ledger/ledger';
import { pruneOutbox } from '@ksef-pipeline/ledger/outbox';
import { purgeDownloads } from '../sync/archived.ts';
import type { Storage } from './documents.ts';
import { joinArchive } from './identity.ts';
import { pagesOf } from './pages.ts';
import { thinAll } from './prune.ts';
import { findSuperseded, removeFiles } from './purge-files.ts';
import type { Problem } from './read-file.ts';
import { writeDueInputs, writeDueSessions } from './write-due.ts';

export interface Purged {
  invoices: number;
  downloads: number;
  /** Inputs from before the date that stay whole: they are waiting, or have failed and are unresolved. */
  kept_unresolved: number;
  files: number;
  /** Files that should have gone, and why they have not. */
  files_left: Problem[];
}

/** What the ledger's part of a purge met. */
interface Met {
  invoices: number;
  owed: number;
  sessionIds: Set<number | null>;
}

const ROWS_PER_WRITE = 500;
const SEGMENTS_PER_READ = 5000;

/**
 * Removes the content of what ended before the date. The ledger goes first, the archive then gets new files with only
 * what prevents a resend, and the old files go last: so a purge that is cut short harms nothing, and can be run again.
 */
export async function purge(storage: Storage, scope: PurgeScope, dryRun: boolean): Promise<Purged> {
  const { ledger } = storage;
  if (!dryRun) {
    await joinArchive(storage);
    await ledger.write((tx) => forgetInputFiles(tx, scope));
  }
  const met = await purgeRows(storage, scope, dryRun);
  const stale = await readStaleSessions(ledger, scope);
  if (!dryRun) {
    for (const ids of slices(stale, ROWS_PER_WRITE)) await ledger.write((tx) => markSessionsPurging(tx, ids));
    await ledger.write(reviseSessionsPurged);
    await dropContent(storage, scope);
    await writeDueSessions(storage);
    await writeDueInputs(storage);
  }
  const { superseded, strangers } = await findSuperseded(
    storage,
    scope,
    new Set(dryRun ? [...met.sessionIds, ...stale] : []),
  );
  const downloads = await purgeDownloads(storage, { ...scope, dryRun });
  const keys = [...superseded, ...downloads.keys];
  const left = dryRun ? [] : await removeFiles(storage.archive, keys);
  return {
    invoices: met.invoices,
    downloads: downloads.invoices,
    kept_unresolved: met.owed,
    files: keys.length - left.length,
    files_left: [...left, ...strangers],
  };
}

async function purgeRows({ ledger }: Storage, scope: PurgeScope, dryRun: boolean): Promise<Met> {
  const met: Met = { invoices: 0, owed: 0, sessionIds: new Set() };
  const read = (from: Sql, afterId: number) => readCandidates(from, scope.beforeMs, afterId, ROWS_PER_WRITE);
  const inScope = (page: PurgeCandidate[]) => page.filter(({ context }) => (scope.context ?? context) === context);
  const due = (page: PurgeCandidate[]) => inScope(page).filter(({ verdict }) => verdict === 'purge');
  // Read inside the transaction, since an operator may replay one of them at any time.
  const purgePage = (afterId: number) =>
    ledger.write(async (tx) => {
      const page = await read(tx, afterId);
      await purgeInputs(tx, due(page));
      await rearchiveInputs(tx, inScope(page));
      return page;
    });
  for await (const page of pagesOf(dryRun ? (afterId) => read(ledger, afterId) : purgePage)) {
    for (const input of due(page)) {
      met.invoices += 1;
      if (input.session_id !== null) met.sessionIds.add(input.session_id);
      if (isUnsent(input)) met.sessionIds.add(null);
    }
    met.owed += inScope(page).filter(({ verdict }) => verdict === 'owed').length;
  }
  return met;
}

/** Every segment is looked at: a repeat of an old invoice leaves a copy of it beside newer ones. */
async function dropContent(storage: Storage, { beforeMs }: PurgeScope): Promise<void> {
  const { ledger } = storage;
  for (let after: number | undefined = 0; after !== undefined; ) {
    const ids = await readSegmentIds(ledger, after, SEGMENTS_PER_READ);
    await thinAll(storage, ids);
    after = ids.at(-1);
  }
  for (const reference of await readUnneededUpos(ledger)) await ledger.write((tx) => deleteUpo(tx, reference));
  await ledger.write((tx) => pruneOutbox(tx, Math.min(beforeMs, tx.nowMs)));
}
