import { ObjectLocked, type Store } from '@ksef-pipeline/archive/store';
import { addDays } from '@ksef-pipeline/invoice/warsaw-time';
import { whichAreCurrent } from '@ksef-pipeline/ledger/archive/files';
import { type PurgeScope, readSessionsByReference } from '@ksef-pipeline/ledger/archive/purge';
import { slices } from '@ksef-pipeline/ledger/bulk';
import pLimit from 'p-limit';
import type { Storage } from './documents.ts';
import { listFiles } from './keys.ts';
import type { Problem } from './read-file.ts';

const DELETES_AT_ONCE = 8;
const STRANGER = 'this ledger does not know its session. Restore the archive into a new ledger, and purge there';

/**
 * Files from before the date that a purged revision has replaced, or would for the sessions in `toBePurged`, where
 * null stands for the unsent inputs. A stranger stays, since nothing else guards its invoices against a resend.
 */
export async function findSuperseded(
  { ledger, archive }: Storage,
  { before, context }: PurgeScope,
  toBePurged: Set<number | null>,
): Promise<{ superseded: string[]; strangers: Problem[] }> {
  const selection = { context, to: addDays(before, -1) };
  const listed = [...(await listFiles(archive, 'sent', selection)), ...(await listFiles(archive, 'unsent', selection))];
  const superseded: string[] = [];
  const strangers: Problem[] = [];
  for (const files of slices(listed, 1000)) {
    const current = await whichAreCurrent(
      ledger,
      files.map(({ key }) => key),
    );
    const sessions = await readSessionsByReference(
      ledger,
      files.map(({ name }) => name),
    );
    for (const { key, shelf, name } of files) {
      const session = shelf === 'unsent' ? { id: null, is_purged: 1 } : sessions.get(name);
      if (!session) strangers.push({ key, problem: STRANGER });
      else if (toBePurged.has(session.id) || (session.is_purged && !current.has(key))) superseded.push(key);
    }
  }
  return { superseded, strangers };
}

/** Gives those that Object Lock keeps. */
export async function removeFiles(archive: Store, keys: string[]): Promise<Problem[]> {
  const locked: Problem[] = [];
  const limit = pLimit(DELETES_AT_ONCE);
  const removals = limit.map(keys, (key) =>
    archive.delete(key).catch((error) => {
      if (!(error instanceof ObjectLocked)) throw error;
      locked.push({ key, problem: error.message });
    }),
  );
  await removals.finally(limit.clearQueue);
  return locked;
}
