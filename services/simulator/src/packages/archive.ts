import { setImmediate } from 'node:timers/promises';
import { createGunzip, gunzipSync, gzipSync } from 'node:zlib';
import AdmZip from 'adm-zip';
import { z } from 'zod';
import { type PackedFile, TarReader, writeTar } from './tar.ts';

const INFLATED_BYTES_MAX = 2_000_000_000;
const ZIP_ENTRY_BYTES_MAX = 100_000_000;
const SLICE_BYTES = 256 * 1024;
const ZIP_SLICE_FILES = 64;

export const compressionField = z
  .enum(['Zip', 'TarGz'])
  .nullish()
  .transform((compression) => compression ?? 'Zip');

export type Compression = z.infer<typeof compressionField>;

export class BrokenArchive extends Error {}

/** Yields an archive's files, a slice at a time. In the background, the event loop runs between slices. */
export async function* unpack(
  archive: Buffer,
  compression: Compression,
  background: boolean,
): AsyncGenerator<PackedFile[]> {
  try {
    yield* compression === 'Zip' ? unzip(archive, background) : untar(archive, background);
  } catch (error) {
    throw new BrokenArchive((error as Error).message);
  }
}

async function* untar(archive: Buffer, background: boolean): AsyncGenerator<PackedFile[]> {
  const chunks: AsyncIterable<Buffer> | Buffer[] = background
    ? createGunzip({ chunkSize: SLICE_BYTES }).end(archive)
    : [gunzipSync(archive, { maxOutputLength: INFLATED_BYTES_MAX })];
  const reader = new TarReader();
  let inflatedBytes = 0;
  for await (const chunk of chunks) {
    inflatedBytes = counted(inflatedBytes + chunk.length);
    yield reader.push(chunk);
  }
  reader.end();
  // The trailer gives the size of the last member alone.
  if (archive.readUInt32LE(archive.length - 4) !== inflatedBytes) throw new Error('The gzip file must be one member.');
}

async function* unzip(archive: Buffer, background: boolean): AsyncGenerator<PackedFile[]> {
  const entries = new AdmZip(archive, { noSort: true }).getEntries().filter((entry) => !entry.isDirectory);
  counted(entries.reduce((sum, entry) => sum + entry.header.size, 0));
  if (entries.some((entry) => entry.header.size > ZIP_ENTRY_BYTES_MAX)) {
    throw new Error(`An entry is over ${ZIP_ENTRY_BYTES_MAX} bytes.`);
  }
  for (let start = 0; start < entries.length; start += ZIP_SLICE_FILES) {
    yield entries.slice(start, start + ZIP_SLICE_FILES).map((entry) => ({ name: entry.name, body: entry.getData() }));
    if (background) await setImmediate();
  }
}

function counted(inflatedBytes: number): number {
  if (inflatedBytes > INFLATED_BYTES_MAX) throw new Error(`The archive inflates past ${INFLATED_BYTES_MAX} bytes.`);
  return inflatedBytes;
}

export function pack(files: PackedFile[], compression: Compression): Buffer {
  if (compression === 'TarGz') return gzipSync(writeTar(files), { level: 1 });
  const zip = new AdmZip(undefined, { noSort: true });
  for (const { name, body } of files) zip.addFile(name, body);
  return zip.toBuffer();
}
