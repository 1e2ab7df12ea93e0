import { CHUNK_BYTES_MAX, CHUNK_INPUTS_MAX, INPUT_BYTES_MAX, type Input } from '@ksef-pipeline/engine/intake/input';
import type { Logger } from 'pino';
import type { Offsets } from '../client/offsets.ts';
import type { FetchedPartition } from './fetch.ts';
import { InflatesTooFar } from './inflate.ts';
import { type KafkaRecord, type RecordBatch, recordBatches, recordsOf } from './record-batch.ts';

/** One ledger transaction's worth of a topic. It has no inputs where only tombstones or aborted records were read. */
export interface Chunk {
  topic: string;
  inputs: Input[];
  /** Where to go on from once these inputs, and all before them, are stored. */
  next: Offsets;
}

/** What is wanted of a partition: from `offset` up to, but not including, `end`. */
export interface Span {
  offset: number;
  end?: number;
}

export interface ChunkOptions {
  inflatedBytesMax: number;
  log: Logger;
}

/** Turns what one fetch brought of one topic into chunks, inflating one record batch at a time. */
export async function* chunksOf(
  topic: string,
  parts: { fetched: FetchedPartition; span: Span }[],
  options: ChunkOptions,
): AsyncGenerator<Chunk> {
  let chunk: Chunk = { topic, inputs: [], next: new Map() };
  let chunkBytes = 0;
  for (const { fetched, span } of parts) {
    const { offset: from, end = Number.POSITIVE_INFINITY } = span;
    for (const batch of recordBatches(fetched.log, fetched.aborted)) {
      if (batch.lastOffset < from) continue;
      const wanted = batch.isCommittedData && batch.firstOffset < end;
      for (const { offset, input, bytes } of wanted ? await entriesOf(fetched, batch, from, options) : []) {
        if (offset < from || offset >= end) continue;
        if (chunk.inputs.length === CHUNK_INPUTS_MAX || (chunkBytes > 0 && chunkBytes + bytes > CHUNK_BYTES_MAX)) {
          yield chunk;
          chunk = { topic, inputs: [], next: new Map() };
          chunkBytes = 0;
        }
        chunk.inputs.push(input);
        chunk.next.set(fetched.partition, offset + 1);
        chunkBytes += bytes;
      }
      chunk.next.set(fetched.partition, batch.lastOffset + 1);
    }
  }
  if (chunk.next.size > 0) yield chunk;
}

interface Entry {
  offset: number;
  input: Input;
  bytes: number;
}

/** A batch that cannot be inflated becomes one invalid input, which names its offsets and lets the partition go on. */
async function entriesOf(
  { topic, partition }: FetchedPartition,
  batch: RecordBatch,
  from: number,
  { inflatedBytesMax, log }: ChunkOptions,
): Promise<Iterable<Entry>> {
  try {
    return recordEntries(`${topic}/${partition}`, await recordsOf(batch, inflatedBytesMax));
  } catch (error) {
    const source = `${topic}/${partition}/${batch.firstOffset}..${batch.lastOffset}`;
    const isTooLarge = error instanceof InflatesTooFar;
    const problem = isTooLarge
      ? `inflates to more than ${inflatedBytesMax} bytes. Raise KAFKA_MAX_INFLATED_SIZE and replay these offsets`
      : `cannot be inflated (${(error as Error).message}). Produce its records again`;
    const message = `The record batch at ${source} ${problem}.`;
    log.error({ source }, message);
    const input: Input = isTooLarge
      ? { value: Buffer.alloc(0), format: 'any', source, oversizeBytes: inflatedBytesMax, oversizeMessage: message }
      : { value: Buffer.from(batch.bytes), format: 'json', source };
    return [{ offset: Math.max(from, batch.firstOffset), input, bytes: input.value.length }];
  }
}

function* recordEntries(place: string, records: Iterable<KafkaRecord>): Generator<Entry> {
  for (const { offset, key, value, headers } of records) {
    if (value === null) continue;
    const source = `${place}/${offset}`;
    const bytes = [key, value, ...headers.flat()].reduce((sum, field) => sum + (field?.length ?? 0), 0);
    if (bytes > INPUT_BYTES_MAX) {
      yield { offset, input: { value: Buffer.alloc(0), format: 'any', source, oversizeBytes: bytes }, bytes: 0 };
      continue;
    }
    const named = headers.map(([name, text]) => [String(name).toLowerCase(), text?.toString() ?? '']);
    // The value is copied, or it would keep its whole batch in memory.
    const input: Input = { value: Buffer.from(value), format: 'any', headers: Object.fromEntries(named), source };
    if (key) input.key = key.toString('base64');
    yield { offset, input, bytes };
  }
}
