import { crc32c, Decoder } from '../client/kafkajs-internals.ts';
import { inflate } from './inflate.ts';

/** Where each field lies in the header of a record batch, message format 2. */
const AT = { length: 8, epoch: 12, magic: 16, crc: 17, flags: 21, lastDelta: 23, producer: 43, count: 57, records: 61 };
const CODEC_MASK = 0x07;
const TRANSACTIONAL = 0x10;
const CONTROL = 0x20;
const ABORT_MARKER = 0;

export interface AbortedTransaction {
  producerId: bigint;
  firstOffset: number;
}

export interface RecordBatch {
  firstOffset: number;
  lastOffset: number;
  /** False for an aborted transaction's records, and for the markers that end transactions. */
  isCommittedData: boolean;
  bytes: Buffer;
}

export interface KafkaRecord {
  offset: number;
  key: Buffer | null;
  value: Buffer | null;
  headers: [name: Buffer | null, value: Buffer | null][];
}

/**
 * Splits a fetched log into its whole batches. A broker sends aborted records too, with a list of their transactions
 * in no set order; each runs from its first offset to its producer's next abort marker.
 */
export function* recordBatches(log: Buffer, aborted: AbortedTransaction[]): Generator<RecordBatch> {
  const ahead = aborted.toSorted((a, b) => b.firstOffset - a.firstOffset);
  const aborting = new Set<bigint>();
  for (const bytes of wholeBatches(log)) {
    const firstOffset = Number(bytes.readBigInt64BE(0));
    const lastOffset = firstOffset + bytes.readInt32BE(AT.lastDelta);
    const flags = bytes.readInt16BE(AT.flags);
    const producerId = bytes.readBigInt64BE(AT.producer);
    for (let next = ahead.at(-1); next && next.firstOffset <= lastOffset; next = ahead.at(-1)) {
      aborting.add(next.producerId);
      ahead.pop();
    }
    const isControl = (flags & CONTROL) !== 0;
    if (isControl && isAbortMarker(bytes)) aborting.delete(producerId);
    const isAborted = (flags & TRANSACTIONAL) !== 0 && aborting.has(producerId);
    yield { firstOffset, lastOffset, isCommittedData: !isControl && !isAborted, bytes };
  }
}

function* wholeBatches(log: Buffer): Generator<Buffer> {
  for (let start = 0; start + AT.crc <= log.length; ) {
    const end = start + AT.epoch + log.readUInt32BE(start + AT.length);
    if (end > log.length) return;
    const bytes = log.subarray(start, end);
    const offset = bytes.readBigInt64BE(0);
    if (bytes[AT.magic] !== 2) throw new Error(`offset ${offset} is in a message format older than Kafka 0.11`);
    if (bytes.readUInt32BE(AT.crc) !== crc32c(bytes.subarray(AT.flags))) {
      throw new Error(`the record batch at offset ${offset} fails its checksum`);
    }
    yield bytes;
    start = end;
  }
}

function isAbortMarker(batch: Buffer): boolean {
  const [marker] = decodeRecords(batch, batch.subarray(AT.records));
  return marker?.key?.readInt16BE(2) === ABORT_MARKER;
}

/** Rejects with `InflatesTooFar` past the limit. The records are views of the inflated batch. */
export async function recordsOf({ bytes }: RecordBatch, inflatedBytesMax: number): Promise<Iterable<KafkaRecord>> {
  // Compaction can leave a header with no records.
  if (bytes.readInt32BE(AT.count) === 0) return [];
  const codec = bytes.readInt16BE(AT.flags) & CODEC_MASK;
  return decodeRecords(bytes, await inflate(codec, bytes.subarray(AT.records), inflatedBytesMax));
}

function* decodeRecords(batch: Buffer, records: Buffer): Generator<KafkaRecord> {
  const firstOffset = Number(batch.readBigInt64BE(0));
  const decoder = new Decoder(records);
  for (let left = batch.readInt32BE(AT.count); left > 0; left--) {
    decoder.readVarInt(); // Length.
    decoder.readInt8(); // Attributes.
    decoder.readVarLong(); // Timestamp.
    const offset = firstOffset + decoder.readVarInt();
    const key = decoder.readVarIntBytes();
    const value = decoder.readVarIntBytes();
    const headers: KafkaRecord['headers'] = [];
    for (let count = decoder.readVarInt(); count > 0; count--) {
      headers.push([decoder.readVarIntBytes(), decoder.readVarIntBytes()]);
    }
    yield { offset, key, value, headers };
  }
}
