import { createRequire } from 'node:module';
import { gunzipSync } from 'node:zlib';
import { Decompress } from 'fzstd';
import { decompressFrame } from 'lz4-napi';

const snappy: { uncompress(block: Buffer): Buffer } = createRequire(import.meta.url)('snappyjs');

export class InflatesTooFar extends Error {}

type Codec = (packed: Buffer, bytesMax: number) => Buffer | Promise<Buffer>;

/** By Kafka's number for each. */
const CODECS: Codec[] = [(plain) => plain, inflateGzip, inflateSnappy, inflateLz4, inflateZstd];

export async function inflate(codec: number, packed: Buffer, bytesMax: number): Promise<Buffer> {
  const inflateCodec = CODECS[codec];
  if (!inflateCodec) throw new Error(`compression codec ${codec} is unknown`);
  return inflateCodec(packed, bytesMax);
}

/** Most batches are small, and a trip through the thread pool costs more than inflating one. */
function inflateGzip(packed: Buffer, bytesMax: number): Buffer {
  try {
    return gunzipSync(packed, { maxOutputLength: bytesMax });
  } catch (error) {
    throw (error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE' ? new InflatesTooFar() : error;
  }
}

const XERIAL_MAGIC = Buffer.from('\x82SNAPPY\0', 'latin1');
const XERIAL_HEADER_BYTES = 16;

/** Java frames its blocks in the xerial format; librdkafka sends one bare block. */
function inflateSnappy(packed: Buffer, bytesMax: number): Buffer {
  const blocks = XERIAL_MAGIC.equals(packed.subarray(0, XERIAL_MAGIC.length)) ? xerialBlocks(packed) : [packed];
  if (blocks.reduce((bytes, block) => bytes + snappyPlainBytes(block), 0) > bytesMax) throw new InflatesTooFar();
  return Buffer.concat(blocks.map((block) => snappy.uncompress(block)));
}

function xerialBlocks(packed: Buffer): Buffer[] {
  const blocks: Buffer[] = [];
  for (let at = XERIAL_HEADER_BYTES; at < packed.length; ) {
    const end = at + 4 + packed.readUInt32BE(at);
    blocks.push(packed.subarray(at + 4, end));
    at = end;
  }
  return blocks;
}

/** A block opens with its plain size, seven bits to a byte. */
function snappyPlainBytes(block: Buffer): number {
  let size = 0;
  for (const [index, byte] of block.subarray(0, 5).entries()) {
    size += (byte & 0x7f) * 128 ** index;
    if (byte < 0x80) break;
  }
  return size;
}

/** The library takes no limit, so the frame is measured first: each block is counted at the most that it can hold. */
function inflateLz4(packed: Buffer, bytesMax: number): Promise<Buffer> {
  const flags = packed.readUInt8(4);
  const blockBytesMax = 2 ** (8 + 2 * ((packed.readUInt8(5) >> 4) & 7));
  const checksumBytes = (flag: number): number => (flags & flag ? 4 : 0);
  let at = 7 + (flags & 0x08 ? 8 : 0) + (flags & 0x01 ? 4 : 0);
  for (let plainBytes = 0; packed.readUInt32LE(at) !== 0; ) {
    const packedBytes = packed.readUInt32LE(at) & 0x7fffffff;
    plainBytes += Math.min(blockBytesMax, packedBytes * 255);
    if (plainBytes > bytesMax) throw new InflatesTooFar();
    at += 4 + packedBytes + checksumBytes(0x10);
  }
  return decompressFrame(packed.subarray(0, at + 4 + checksumBytes(0x04)));
}

function inflateZstd(packed: Buffer, bytesMax: number): Buffer {
  const blocks: Uint8Array[] = [];
  let plainBytes = 0;
  new Decompress((block) => {
    plainBytes += block.length;
    if (plainBytes > bytesMax) throw new InflatesTooFar();
    blocks.push(block);
  }).push(packed, true);
  return Buffer.concat(blocks);
}
