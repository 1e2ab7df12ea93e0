import { once } from 'node:events';
import { finished } from 'node:stream/promises';
import { promisify } from 'node:util';
import { createGzip } from 'node:zlib';
import { recordBytes, TAR_END, type TarFile, TarWriter } from '@ksef-pipeline/archive/tar';
import type { Package } from '@ksef-pipeline/ksef/ksef';

/** Flat ASCII under 100 bytes: any other name needs a tar extension, which KSeF is not known to read. */
const FILE_NAME = /^\w[\w.-]{0,98}$/;
/** One date for all makes the headers compress, and the archive repeatable. */
const FILE_DATE = new Date('2026-01-01T00:00:00Z');
/** On invoices 2 costs no more than 1. Level 4 packs a tenth smaller for half as much time again. */
const GZIP_LEVEL = 2;
/** Each block costs a trip to zlib's threads, and so a turn of the event loop. */
const BLOCK_BYTES = 1_000_000;
const OUTPUT_BYTES = 128 * 1024;

/** A batch's files as the one archive that KSeF takes. They are read no faster than the result is. */
export function compress(files: AsyncIterable<TarFile[]>, compression: Package['compression']): AsyncIterable<Buffer> {
  return (compression === 'zip' ? zip : tarGz)(blocksOf(files));
}

/** One gzip member, since KSeF is not known to read more. */
async function* tarGz(blocks: AsyncIterable<TarFile[]>): AsyncGenerator<Buffer> {
  const tar = new TarWriter(FILE_DATE.getTime());
  const output: Buffer[] = [];
  const gzip = createGzip({ level: GZIP_LEVEL, chunkSize: OUTPUT_BYTES }).on('data', (bytes) => output.push(bytes));
  const write: (records: Buffer) => Promise<unknown> = promisify(gzip.write).bind(gzip);
  const ended = finished(gzip);
  // Its failure is met below.
  ended.catch(() => {});
  try {
    let writing: Promise<unknown> | undefined;
    for await (const block of blocks) {
      // The next block is read while this one is compressed.
      const before = writing;
      writing = Promise.race([tar.withRecords(block, write), ended]);
      writing.catch(() => {});
      await before;
      yield* output.splice(0);
    }
    gzip.end(TAR_END);
    await Promise.all([writing, ended]);
    yield* output;
  } finally {
    gzip.destroy();
  }
}

async function* zip(blocks: AsyncIterable<TarFile[]>): AsyncGenerator<Buffer> {
  const { ZipArchive } = await import('archiver');
  const output: Buffer[] = [];
  const archive = new ZipArchive({ zlib: { level: GZIP_LEVEL } }).on('data', (bytes) => output.push(bytes));
  for await (const block of blocks) {
    for (const { name, bytes } of block) {
      archive.append(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length), { name, date: FILE_DATE });
      await once(archive, 'entry');
    }
    yield Buffer.concat(output.splice(0));
  }
  await Promise.all([once(archive, 'end'), archive.finalize()]);
  yield Buffer.concat(output);
}

async function* blocksOf(files: AsyncIterable<TarFile[]>): AsyncGenerator<TarFile[]> {
  const open = { files: [] as TarFile[], bytes: 0 };
  function add(file: TarFile): TarFile[][] {
    if (!FILE_NAME.test(file.name)) throw new Error(`A package cannot hold a file named ${JSON.stringify(file.name)}`);
    open.files.push(file);
    open.bytes += recordBytes(file.bytes.length);
    if (open.bytes < BLOCK_BYTES) return [];
    open.bytes = 0;
    return [open.files.splice(0)];
  }
  for await (const some of files) yield* some.flatMap(add);
  if (open.files.length > 0) yield open.files;
}
