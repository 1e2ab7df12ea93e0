import { createHash } from 'node:crypto';
import { newSessionKey, sessionCipher } from './encryption.ts';
import type { Package, Part, SessionKey } from './ksef.ts';
import { fileSpool, memorySpool, type Spool } from './spool.ts';

export interface PackageOptions {
  compression: Package['compression'];
  /** Before encryption. Raised when 50 parts would not suffice, and never above 100,000,000. */
  partBytes: number;
  /** The total size of the files. */
  rawBytes: number;
  spoolDir: string;
  signal: AbortSignal;
}

const PARTS_MAX = 50;
const PART_BYTES_MAX = 100_000_000;
/** A full batch of ordinary invoices is within this, and packs to a tenth of it. */
const IN_MEMORY_RAW_BYTES_MAX = 48_000_000;

/**
 * Splits the archive of a batch's files into encrypted parts. The split waits for the archive's true size,
 * and a part is encrypted anew whenever it is read, so the package is held only once.
 * Rejects when the signal aborts, `archive` or the disk fails, or the archive passes KSeF's 5 GB.
 */
export async function buildPackage(archive: AsyncIterable<Uint8Array>, options: PackageOptions): Promise<Package> {
  const spool = options.rawBytes <= IN_MEMORY_RAW_BYTES_MAX ? memorySpool() : await fileSpool(options.spoolDir);
  try {
    const { size, hash } = await store(archive, spool, options.signal);
    const key = newSessionKey();
    const parts: Part[] = [];
    for (const range of partRanges(size, options.partBytes)) {
      parts.push(await measurePart(parts.length + 1, () => encrypt(spool.read(...range), key), options.signal));
    }
    return { compression: options.compression, key, size, hash, parts, dispose: () => spool.dispose() };
  } catch (error) {
    await spool.dispose();
    options.signal.throwIfAborted();
    throw error;
  }
}

export function partRanges(size: number, wantedBytes: number): [start: number, end: number][] {
  const partBytes = Math.min(Math.max(Math.floor(wantedBytes), Math.ceil(size / PARTS_MAX)), PART_BYTES_MAX);
  const count = Math.ceil(size / partBytes);
  return Array.from({ length: count }, (_, index) => [index * partBytes, Math.min((index + 1) * partBytes, size)]);
}

async function store(archive: AsyncIterable<Uint8Array>, spool: Spool, signal: AbortSignal) {
  const hash = createHash('sha256');
  let size = 0;
  for await (const block of archive) {
    signal.throwIfAborted();
    size += block.length;
    if (size > PARTS_MAX * PART_BYTES_MAX) throw new Error('The package is larger than the 5 GB that KSeF takes');
    hash.update(block);
    await spool.append(block);
  }
  return { size, hash: hash.digest('base64') };
}

async function* encrypt(plain: AsyncIterable<Uint8Array>, key: SessionKey): AsyncIterable<Uint8Array> {
  const cipher = sessionCipher(key);
  for await (const block of plain) yield cipher.update(block);
  yield cipher.final();
}

async function measurePart(ordinal: number, read: Part['read'], signal: AbortSignal): Promise<Part> {
  const hash = createHash('sha256');
  let size = 0;
  for await (const block of read()) {
    signal.throwIfAborted();
    hash.update(block);
    size += block.length;
  }
  return { ordinal, size, hash: hash.digest('base64'), read };
}
