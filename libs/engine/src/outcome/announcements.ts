import type { Announcement } from '@ksef-pipeline/invoice/deadline';
import type { Sql, Tx } from '@ksef-pipeline/ledger/ledger';
import { readMeta, writeMeta } from '@ksef-pipeline/ledger/meta';

const NAME = 'announcements';

/** The outages that the Ministry has announced, as far as we have heard. They move the legal deadlines. */
export async function readAnnouncements(from: Sql): Promise<Announcement[]> {
  return (await readMeta<Announcement[]>(from, NAME)) ?? [];
}

/** The service forgets old outages, which still count for old invoices, so what it says now is laid over the rest. */
export async function mergeAnnouncements(tx: Tx, heard: Announcement[]): Promise<void> {
  const key = ({ kind, startMs }: Announcement): string => `${kind} ${startMs}`;
  // An outage that had not ended, and is no longer listed, was withdrawn; keeping it would lift deadlines for good.
  const past = (await readAnnouncements(tx)).filter(({ endMs }) => endMs !== null && endMs <= tx.nowMs);
  await writeMeta(tx, NAME, [...new Map([...past, ...heard].map((one) => [key(one), one])).values()]);
}
