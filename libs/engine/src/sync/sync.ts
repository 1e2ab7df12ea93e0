import type { Store } from '@ksef-pipeline/archive/store';
import { warsawDayStartMs } from '@ksef-pipeline/invoice/warsaw-time';
import { noteRun, readCheckpoint, readCheckpoints, startCheckpoint } from '@ksef-pipeline/ledger/downloads/checkpoints';
import { countOwed } from '@ksef-pipeline/ledger/downloads/rows';
import type { Ledger, Sql } from '@ksef-pipeline/ledger/ledger';
import type { CheckpointRow } from '@ksef-pipeline/ledger/migrations/005-downloads';
import type { Engine } from '../engine.ts';
import { isoTime } from '../timing/iso-time.ts';
import { openReader, type ReaderOptions, ReadFailure } from './reader.ts';
import type { Role } from './roles.ts';
import { collectOwed } from './singles.ts';
import { syncStretch } from './step.ts';
import type { Downloader } from './store.ts';

/** The invoices of one context in one role. */
export interface Feed {
  context: string;
  role: Role;
}

export interface SyncOptions extends ReaderOptions {
  archive: Store;
  /** The date, in Warsaw, from which to download. An earlier one than before starts the feed over. */
  from?: string;
  /** Asked before each query or export; false ends the run there. */
  mayGoOn?(): boolean;
  /** Owed XML is asked for if it is due by then. All of it is, by default. */
  owedDueByMs?: number;
  onStored?(count: number): void;
}

export interface SyncResult extends Feed {
  downloaded: number;
  /** Everything that KSeF stored before this is here. */
  synced_through: string;
  error: string | null;
}

/** KSeF 2.0 opened in production on this day. */
const FIRST_DAY = '2026-02-01';

export function openFeed(ledger: Ledger, feed: Feed, from: string | undefined): Promise<CheckpointRow> {
  return ledger.write(async (tx) => {
    const sinceMs = warsawDayStartMs(from ?? FIRST_DAY);
    const known = await readCheckpoint(tx, feed);
    if (known && (from === undefined || known.since_ms <= sinceMs)) return known;
    await startCheckpoint(tx, feed, Math.min(sinceMs, tx.nowMs));
    return (await readCheckpoint(tx, feed)) as CheckpointRow;
  });
}

/**
 * Downloads from the feed's checkpoint up to KSeF's high-water mark. Safe to interrupt, and to run beside another run:
 * each invoice is stored and announced once. A failure of KSeF's is a result; one of the ledger or archive rejects.
 */
export async function syncFeed(engine: Engine, feed: Feed, options: SyncOptions): Promise<SyncResult> {
  const { ledger } = engine.core;
  const throughMs = async () => ((await readCheckpoint(ledger, feed)) as CheckpointRow).through_ms;
  let downloaded = 0;
  let error: string | null = null;
  const onStored = (count: number): void => {
    downloaded += count;
    options.onStored?.(count);
  };

  await openFeed(ledger, feed, options.from);
  try {
    const downloader: Downloader = { ...openReader(engine, feed.context, options), archive: options.archive, onStored };
    for (let next = 'range'; next !== 'none' && (options.mayGoOn?.() ?? true); ) {
      next = await syncStretch(downloader, { role: feed.role, fromMs: await throughMs() }, next === 'rest');
      if (next === 'none') await ledger.write((tx) => noteRun(tx, feed, { caught_up_at_ms: tx.nowMs }));
    }
    await collectOwed(downloader, options.owedDueByMs ?? Number.MAX_SAFE_INTEGER);
  } catch (failure) {
    if (!(failure instanceof ReadFailure)) throw failure;
    error = failure.message;
  }
  await ledger.write((tx) => noteRun(tx, feed, { error }));
  return { ...feed, downloaded, synced_through: isoTime(await throughMs()), error };
}

/** How far each feed has come, and how many invoices of each context still lack their XML. */
export async function readSyncState(
  from: Sql,
): Promise<{ feeds: CheckpointRow[]; owed: { context: string; count: number }[] }> {
  return { feeds: await readCheckpoints(from), owed: await countOwed(from) };
}
