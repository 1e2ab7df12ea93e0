import { onAbort, whenAborted } from '@ksef-pipeline/engine/timing/signals';
import type { Cluster } from 'kafkajs';
import { readChunks } from '../read/reader.ts';
import { pause } from '../waiting.ts';
import type { Layout } from './assign.ts';
import { type BookmarkOptions, Bookmarks } from './bookmarks.ts';
import { isRebalance, layoutOf } from './member.ts';
import { type RecorderOptions, recordChunks } from './recorder.ts';

const HEARTBEAT_MAX_MS = 1000;
const LAYOUT_CHECK_MS = 15_000;
const MISSING_TOPIC_CHECK_MS = 1000;

export interface GenerationOptions extends BookmarkOptions, Pick<RecorderOptions, 'pipeline' | 'topics'> {
  /** The topics as they were when we joined. */
  layout: Layout;
  sessionTimeoutMs: number;
  inflatedBytesMax: number;
  stopping: AbortSignal;
  onReading(): void;
}

/**
 * Reads the assigned partitions until the group rebalances, a topic changes or we stop. What was read is stored and
 * committed before this resolves, so the partitions' next owner does not read it again.
 */
export async function runGeneration(options: GenerationOptions): Promise<void> {
  const { cluster, stopping } = options;
  const reading = new AbortController();
  const beating = new AbortController();
  const { signal } = reading;
  let failure: unknown;
  const end = (error?: unknown): void => {
    if (!isRebalance(error)) failure ??= error;
    reading.abort();
  };
  const stopListening = onAbort(stopping, () => end());
  void keepAlive(options, beating.signal, end);
  layoutChange(cluster, options.layout, signal).then(() => end(), end);
  try {
    const bookmarks = new Bookmarks(options);
    const positions = await bookmarks.open();
    options.onReading();
    const chunks = readChunks(cluster, positions, { ...options, signal, onOutOfRange: (at) => bookmarks.recover(at) });
    const commit: RecorderOptions['commit'] = (offsets) => bookmarks.commit(offsets).catch(end);
    await recordChunks(chunks, { ...options, signal, commit });
    // A member with no partitions stands by.
    await whenAborted(signal);
  } catch (error) {
    end(error);
  }
  beating.abort();
  stopListening();
  if (failure) throw failure;
}

/** Goes on while the last chunks are stored, however long the ledger takes, even once a rebalance has begun. */
async function keepAlive(
  { generation, sessionTimeoutMs }: GenerationOptions,
  signal: AbortSignal,
  onError: (error: unknown) => void,
): Promise<void> {
  for (;;) {
    await pause(Math.min(sessionTimeoutMs / 5, HEARTBEAT_MAX_MS), signal);
    if (signal.aborted) return;
    await generation.heartbeat().catch(onError);
  }
}

/** Resolves once a topic has appeared or gained partitions, or the signal aborts. */
async function layoutChange(cluster: Cluster, layout: Layout, signal: AbortSignal): Promise<void> {
  const isComplete = Object.values(layout).every((partitions) => partitions.length > 0);
  do {
    await pause(isComplete ? LAYOUT_CHECK_MS : MISSING_TOPIC_CHECK_MS, signal);
    if (signal.aborted) return;
    await cluster.refreshMetadata();
  } while (JSON.stringify(await layoutOf(cluster, Object.keys(layout))) === JSON.stringify(layout));
}
