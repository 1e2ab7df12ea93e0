import { markUnarchived } from '@ksef-pipeline/ledger/archive/files';
import { readFilesOfSession } from '@ksef-pipeline/ledger/archive/places';
import {
  type ArchivedSession,
  markPruned,
  readPrunable,
  readSegmentIdsOf,
  thinSegments,
} from '@ksef-pipeline/ledger/archive/prune';
import type { Storage } from './documents.ts';
import { joinArchive } from './identity.ts';
import { pagesOf } from './pages.ts';

const SESSIONS_PER_READ = 100;
const SEGMENTS_PER_WRITE_MAX = 200;

/** Takes accepted invoices and UPOs out of the ledger, for the archived sessions that ended by then. */
export async function pruneLedger(storage: Storage, endedByMs: number): Promise<void> {
  const read = (afterId: number) => readPrunable(storage.ledger, endedByMs, afterId, SESSIONS_PER_READ);
  for await (const sessions of pagesOf(read)) {
    await joinArchive(storage);
    for (const session of sessions) await pruneSession(storage, session);
  }
}

async function pruneSession(storage: Storage, session: ArchivedSession): Promise<void> {
  const { ledger } = storage;
  // The ledger's copy is the last chance to write a lost file again.
  if (!(await isStillArchived(storage, session.id))) return ledger.write((tx) => markUnarchived(tx, session.id));
  await thinAll(storage, await readSegmentIdsOf(ledger, session.id), session.id);
  await ledger.write((tx) => markPruned(tx, session));
}

export async function thinAll({ ledger, signal }: Storage, segmentIds: number[], leaving?: number): Promise<void> {
  for (let done = 0; done < segmentIds.length; ) {
    signal?.throwIfAborted();
    const next = segmentIds.slice(done, done + SEGMENTS_PER_WRITE_MAX);
    done += await ledger.write((tx) => thinSegments(tx, next, leaving));
  }
}

async function isStillArchived({ ledger, archive, signal }: Storage, sessionId: number): Promise<boolean> {
  for (const { key, size } of await readFilesOfSession(ledger, sessionId)) {
    let isThere = false;
    for await (const found of archive.list(key, signal)) isThere ||= found.key === key && found.size === size;
    if (!isThere) return false;
  }
  return true;
}
