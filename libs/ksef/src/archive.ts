import { Transform, Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import type { Archiver } from 'archiver';
import type { Package } from './ksef.ts';

export interface PackageFile {
  /** Flat ASCII under 100 bytes: any other name needs a tar extension, which KSeF is not known to read. */
  name: string;
  bytes: Uint8Array;
}

const FILE_NAME = /^\w[\w.-]{0,98}$/;
/** One date for all makes the headers compress, and the archive repeatable. */
const FILE_DATE = new Date('2026-01-01T00:00:00Z');
/** On invoices 2 costs no more than 1. Level 4 packs a tenth smaller for half as much time again. */
const GZIP_LEVEL = 2;
const BLOCK_BYTES = 256 * 1024;
const FILES_QUEUED_MAX = 128;

/** Streams the files through archiver into `write`, reading no faster than `write` takes the result. */
export async function writeArchive(
  files: AsyncIterable<PackageFile[]>,
  { compression, signal }: { compression: Package['compression']; signal: AbortSignal },
  write: (block: Buffer) => Promise<void>,
): Promise<void> {
  const { TarArchive, ZipArchive } = await import('archiver');
  const archive = compression === 'zip' ? new ZipArchive({ zlib: { level: GZIP_LEVEL } }) : new TarArchive();
  const gzip = compression === 'zip' ? [] : [createGzip({ level: GZIP_LEVEL, chunkSize: BLOCK_BYTES })];
  const sink = new Writable({ write: (block, _, next) => void write(block).then(() => next(), next) });
  const blocks = largeBlocks();
  const fail = (error: Error) => void blocks.destroy(error);
  // archiver stays outside the pipeline: destroyed in mid-file, it raises an error that nothing can catch.
  archive.on('error', fail).pipe(blocks);
  const written = pipeline([blocks, ...gzip, sink], { signal });
  const fed = feed(archive, files, blocks).catch(fail);
  try {
    await written;
  } finally {
    await fed;
  }
}

/** Appends a few files at a time, until there are no more or the output is destroyed. */
async function feed(archive: Archiver, files: AsyncIterable<PackageFile[]>, output: Writable): Promise<void> {
  let queued = 0;
  let wake = () => {};
  output.on('close', () => wake());
  archive.on('entry', () => {
    queued -= 1;
    if (queued === 0) wake();
  });
  const drained = () =>
    new Promise<void>((resolve) => {
      wake = resolve;
      if (queued === 0 || output.destroyed) resolve();
    });

  for await (const chunk of files) {
    for (let start = 0; start < chunk.length; start += FILES_QUEUED_MAX) {
      await drained();
      if (output.destroyed) return;
      for (const { name, bytes } of chunk.slice(start, start + FILES_QUEUED_MAX)) {
        if (!FILE_NAME.test(name)) throw new Error(`A package cannot hold a file named ${JSON.stringify(name)}`);
        queued += 1;
        archive.append(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length), { name, date: FILE_DATE });
      }
    }
  }
  // Its failure is also an `error` event, and once the output is destroyed it never settles.
  archive.finalize().catch(() => {});
}

/** archiver gives three small pieces a file, and each write to gzip costs a trip to the thread pool. */
function largeBlocks(): Transform {
  let pieces: Buffer[] = [];
  let size = 0;
  const take = () => {
    const block = size > 0 ? Buffer.concat(pieces, size) : undefined;
    pieces = [];
    size = 0;
    return block;
  };
  return new Transform({
    transform(piece: Buffer, _, next) {
      pieces.push(piece);
      size += piece.length;
      next(null, size >= BLOCK_BYTES ? take() : undefined);
    },
    flush: (next) => next(null, take()),
  });
}
