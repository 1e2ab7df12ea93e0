import { crc32 } from 'node:zlib';
import { compressSync, uncompressSync } from 'lz4-napi';

const CHECK_BYTES = 4;

/**
 * An LZ4 block after its size, and then a CRC-32 of both. It packs invoices a third less well than gzip in a third of
 * the time, and unlike gzip costs nothing to set up for a segment of one invoice.
 */
export function encodeSegment(raw: Buffer): Uint8Array {
  const block = compressSync(raw);
  const stored = new Uint8Array(block.length + CHECK_BYTES);
  stored.set(block);
  new DataView(stored.buffer).setUint32(block.length, crc32(block));
  return stored;
}

export function decodeSegment(stored: Uint8Array): Buffer {
  const bytes = Buffer.from(stored.buffer, stored.byteOffset, stored.length);
  const block = bytes.subarray(0, -CHECK_BYTES);
  if (block.length === 0 || crc32(block) !== bytes.readUInt32BE(block.length)) {
    throw new Error('A segment of invoice bodies is damaged. Restore the ledger from a backup.');
  }
  return uncompressSync(block);
}
