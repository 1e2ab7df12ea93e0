import { countDueSessions } from '@ksef-pipeline/ledger/archive/due';
import type { Ledger } from '@ksef-pipeline/ledger/ledger';
import type { Storage } from './documents.ts';
import { joinArchive } from './identity.ts';

export const LAG_TOLERATED_MS = 900_000;

/** Ended sessions that the archive lacks, and how long the oldest has waited. Cheap enough for every scrape. */
export async function readArchiveLag(ledger: Ledger, nowMs: number): Promise<{ sessions: number; oldestMs: number }> {
  const { count, oldest_at_ms } = await countDueSessions(ledger);
  return { sessions: count, oldestMs: Math.max(0, nowMs - (oldest_at_ms ?? nowMs)) };
}

/** Never rejects. A new archive gets its first object, which shows that it can be written. */
export async function checkArchive(
  storage: Storage,
  nowMs: number,
): Promise<{ status: 'ok' | 'warning' | 'failed'; message: string }> {
  const { ledger, archive, signal } = storage;
  try {
    await joinArchive(storage);
    for await (const _ of archive.list('archive', signal)) break;
    const { sessions, oldestMs } = await readArchiveLag(ledger, nowMs);
    if (oldestMs < LAG_TOLERATED_MS)
      return { status: 'ok', message: `${archive.location} is in reach and up to date.` };
    const message = `${archive.location} lacks ${sessions} of the ended sessions. Run \`archive write\`.`;
    return { status: 'warning', message };
  } catch (error) {
    return { status: 'failed', message: `${archive.location} cannot be used: ${(error as Error).message}` };
  }
}
