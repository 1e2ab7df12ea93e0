import type { Storage } from './documents.ts';
import { pruneLedger } from './prune.ts';
import { type Written, writeDueInputs, writeDueSessions } from './write-due.ts';

interface Round {
  /** Archived sessions that ended by then are pruned. */
  pruneByMs: number;
  /** Sessions that ended since then wait for their duplicates' verdicts. By default none waits. */
  patientSinceMs?: number;
  skipsInputs?: boolean;
}

/** Writes what is due, and then prunes. A session that cannot be written holds up neither, and is thrown last. */
export async function catchUp(storage: Storage, { pruneByMs, patientSinceMs, skipsInputs }: Round): Promise<Written> {
  const [sent] = await Promise.allSettled([writeDueSessions(storage, patientSinceMs)]);
  const unsent = skipsInputs ? { files: 0, invoices: 0 } : await writeDueInputs(storage);
  await pruneLedger(storage, pruneByMs);
  if (sent.status === 'rejected') throw sent.reason;
  return { files: sent.value.files + unsent.files, invoices: sent.value.invoices + unsent.invoices };
}
