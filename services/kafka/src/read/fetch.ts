import type { Broker } from 'kafkajs';
import { Decoder, sendFetch } from '../client/kafkajs-internals.ts';
import type { AbortedTransaction } from './record-batch.ts';

/** A broker answers as soon as it has a record, so this only bounds how long an idle fetch stays open. */
const WAIT_MS = 500;

// Both are soft: a broker always sends the first record batch whole.
const PARTITION_BYTES = 2_000_000;
const RESPONSE_BYTES = 8_000_000;

/** The next record to read from a partition. */
export interface Position {
  topic: string;
  partition: number;
  offset: number;
}

export interface FetchedPartition {
  topic: string;
  partition: number;
  errorCode: number;
  aborted: AbortedTransaction[];
  /** Record batches as the broker stores them; the last may be cut short. */
  log: Buffer;
}

/** Leaves the records compressed, where kafkajs would inflate a whole response at once and without a limit. */
export async function fetchPartitions(broker: Broker, positions: Position[]): Promise<FetchedPartition[]> {
  const topics = positions.map(({ topic, partition, offset }) => ({
    topic,
    partitions: [{ partition, fetchOffset: String(offset), maxBytes: PARTITION_BYTES }],
  }));
  const request = { maxWaitTime: WAIT_MS, minBytes: 1, maxBytes: RESPONSE_BYTES, topics };
  return (await sendFetch(broker, request, decodeResponse)).partitions;
}

function decodeResponse(bytes: Buffer): { clientSideThrottleTime: number; partitions: FetchedPartition[] } {
  const decoder = new Decoder(bytes);
  const clientSideThrottleTime = decoder.readInt32();
  decoder.readInt16(); // The error and the id of a fetch session, which we do not open.
  decoder.readInt32();
  const partitions = decoder.readArray(() => {
    const topic = decoder.readString();
    return decoder.readArray(() => decodePartition(decoder, topic));
  });
  return { clientSideThrottleTime, partitions: partitions.flat() };
}

function decodePartition(decoder: Decoder, topic: string): FetchedPartition {
  const partition = decoder.readInt32();
  const errorCode = decoder.readInt16();
  decoder.readInt64(); // High watermark.
  decoder.readInt64(); // Last stable offset.
  decoder.readInt64(); // Log start offset.
  const aborted = decoder.readArray(() => ({
    producerId: BigInt(decoder.readInt64().toString()),
    firstOffset: Number(decoder.readInt64().toString()),
  }));
  decoder.readInt32(); // Preferred read replica.
  return { topic, partition, errorCode, aborted, log: decoder.readBytes() ?? Buffer.alloc(0) };
}
