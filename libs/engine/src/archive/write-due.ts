import { warsawDate } from '@ksef-pipeline/invoice/warsaw-time';
import {
  type ArchivedRow,
  type EndedSession,
  markInputs,
  readDueInputs,
  readDueSessions,
  readMemberSizes,
  readMembers,
} from '@ksef-pipeline/ledger/archive/due';
import { insertFiles, markArchived } from '@ksef-pipeline/ledger/archive/files';
import { groupBy, slices } from '@ksef-pipeline/ledger/bulk';
import pLimit from 'p-limit';
import type { Storage } from './documents.ts';
import { joinArchive } from './identity.ts';
import { sessionFacts } from './manifest.ts';
import { pagesOf } from './pages.ts';
import { splitIntoVolumes, VOLUME_BYTES, writeFiles } from './write-files.ts';

export interface Written {
  files: number;
  invoices: number;
}

const SESSIONS_PER_READ = 100;
const SMALL_SESSION_BYTES = 4_000_000;
const SMALL_SESSIONS_AT_ONCE = 16;
const ROWS_PER_READ = 250;
const INPUTS_PER_FILE_MAX = 2000;
const FAILURES_IN_A_ROW_MAX = 20;

/**
 * Writes the sessions that are due. One that fails holds up no other: the first failure is thrown at the end.
 * Any number of processes may do this at once.
 */
export async function writeDueSessions(to: Storage, patientSinceMs = Number.MAX_SAFE_INTEGER): Promise<Written> {
  const written = { files: 0, invoices: 0 };
  const failures: Error[] = [];
  let inARow = 0;
  const read = (afterId: number) => readDueSessions(to.ledger, { afterId, patientSinceMs, limit: SESSIONS_PER_READ });
  for await (const sessions of pagesOf(read)) {
    const environment = await joinArchive(to);
    // Small sessions mostly wait for the store, and large ones take much memory.
    const atOnce = sessions.every((session) => session.raw_bytes < SMALL_SESSION_BYTES) ? SMALL_SESSIONS_AT_ONCE : 1;
    await pLimit(atOnce).map(sessions, async (session) => {
      if (inARow >= FAILURES_IN_A_ROW_MAX || to.signal?.aborted) return;
      try {
        const { files, invoices } = await writeSession(to, environment, session);
        written.files += files;
        written.invoices += invoices;
        inARow = 0;
      } catch (error) {
        failures.push(new Error(`Session ${session.reference} cannot be archived: ${(error as Error).message}`));
        inARow += 1;
      }
    });
    to.signal?.throwIfAborted();
    if (inARow >= FAILURES_IN_A_ROW_MAX) break;
  }
  if (failures.length > 0) throw failures[0];
  return written;
}

async function writeSession(to: Storage, environment: string, session: EndedSession): Promise<Written> {
  const { id, context, reference, revision, ended_at_ms } = session;
  const { records, invoices } = await writeFiles(to, {
    name: { shelf: 'sent', context, day: warsawDate(ended_at_ms), name: reference ?? String(id), revision },
    about: { environment, purged: session.purged > 0, session: sessionFacts(session) },
    dateMs: ended_at_ms,
    volumes: await volumesOf(to, session),
  });
  await to.ledger.write((tx) => markArchived(tx, session, records));
  return { files: records.length, invoices };
}

async function volumesOf({ ledger }: Storage, session: EndedSession): Promise<AsyncIterable<ArchivedRow[]>[]> {
  const between = (fromId: number, toId: number) =>
    pagesOf((afterId) => readMembers(ledger, session.id, Math.max(afterId, fromId - 1), toId, ROWS_PER_READ));
  if (session.raw_bytes <= VOLUME_BYTES) return [between(0, Number.MAX_SAFE_INTEGER)];
  const volumes = splitIntoVolumes(await readMemberSizes(ledger, session.id));
  return volumes.map((members) => between(members[0]?.id ?? 0, members.at(-1)?.id ?? 0));
}

/** Writes the twins and cancelled invoices that are in no file yet: a file for each context and day of arrival. */
export async function writeDueInputs(to: Storage): Promise<Written> {
  const written = { files: 0, invoices: 0 };
  for await (const page of pagesOf((afterId) => readDueInputs(to.ledger, afterId, INPUTS_PER_FILE_MAX))) {
    const environment = await joinArchive(to);
    for (const rows of groupBy(page, (row) => `${row.context} ${warsawDate(row.received_at_ms)}`).values()) {
      const [{ id, context, received_at_ms }] = rows as [ArchivedRow];
      const purged = rows.some((row) => row.body_size === 0);
      const { records } = await writeFiles(to, {
        name: { shelf: 'unsent', context, day: warsawDate(received_at_ms), name: String(id), revision: purged ? 2 : 1 },
        about: { environment, purged, session: null },
        dateMs: received_at_ms,
        volumes: splitIntoVolumes(rows).map((volume) => [volume]),
      });
      await to.ledger.write((tx) => insertFiles(tx, records));
      for (const slice of slices(rows, 1000)) {
        const ids = slice.map((row) => row.id);
        await to.ledger.write((tx) => markInputs(tx, ids, 1));
      }
      written.files += records.length;
      written.invoices += rows.length;
    }
  }
  return written;
}
