import { CHUNK_BYTES_MAX, CHUNK_INPUTS_MAX } from '@ksef-pipeline/engine/intake/input';
import { type Found, STANDARD_INPUT } from './find-files.ts';
import { type Item, isInput, type Piece, type ReadOptions, readFiles, weightBytes } from './read-files.ts';

export interface Chunk {
  items: Item[];
  /** The share of all input read by the end of this chunk, from 0 to 1; undefined for a pipe. */
  share: number | undefined;
}

/** A slow pipe's events are not kept waiting longer for company. */
const LINGER_MS = 200;

const SMALL_JOB_BYTES = 1_000_000;

/** A few hundred invoices at most. */
export function isSmallJob(files: Found[]): boolean {
  return totalWeightBytes(files) < SMALL_JOB_BYTES && !files.some(({ path }) => path === STANDARD_INPUT);
}

function totalWeightBytes(files: Found[]): number {
  return files.reduce((sum, file) => sum + weightBytes(file), 0);
}

/** Gathers the files' inputs into chunks that each fit one worker task and one transaction. */
export async function* readChunks(files: Found[], options: ReadOptions): AsyncGenerator<Chunk> {
  const totalBytes = totalWeightBytes(files);
  const pieces = readFiles(files, options);
  let items: Item[] = [];
  let heldBytes = 0;
  let readBytes = 0;
  const take = (): Chunk => {
    const chunk = { items, share: totalBytes > 0 ? Math.min(1, readBytes / totalBytes) : undefined };
    items = [];
    heldBytes = 0;
    return chunk;
  };
  const add = (piece: Piece): Chunk[] => {
    const full: Chunk[] = [];
    readBytes += piece.weightBytes;
    for (const item of piece.items) {
      const sizeBytes = isInput(item) ? item.value.length : 0;
      const isFull = items.length === CHUNK_INPUTS_MAX || (items.length > 0 && heldBytes + sizeBytes > CHUNK_BYTES_MAX);
      if (isFull) full.push(take());
      items.push(item);
      heldBytes += sizeBytes;
    }
    return full;
  };
  for (;;) {
    const next = pieces.next();
    if (items.length > 0 && (await isLate(next))) yield take();
    const { done, value } = await next;
    if (done) break;
    yield* add(value);
  }
  if (items.length > 0) yield take();
}

function isLate(promise: Promise<unknown>): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, LINGER_MS, true);
    const arrived = () => {
      clearTimeout(timer);
      resolve(false);
    };
    promise.then(arrived, arrived);
  });
}
