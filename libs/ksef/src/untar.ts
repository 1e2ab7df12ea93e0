import { posix } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { extract } from 'tar-stream';
import { readWhole } from './exchange.ts';

export interface UntarLimits {
  inflatedBytesMax: number;
  fileBytesMax: number;
  entriesMax: number;
}

/** The regular files of a tar.gz, one at a time and without their folders. Throws past a limit. */
export async function* untar(
  archive: AsyncIterable<Uint8Array>,
  limits: UntarLimits,
  signal: AbortSignal,
): AsyncIterable<{ name: string; bytes: Buffer }> {
  const entries = extract();
  const fed = pipeline(
    archive,
    createGunzip({ chunkSize: 64 * 1024 }),
    capped(limits.inflatedBytesMax),
    entries as unknown as NodeJS.WritableStream,
    { signal },
  );
  fed.catch((error) => entries.destroy(error));
  let count = 0;
  for await (const entry of entries) {
    count += 1;
    if (count > limits.entriesMax) throw new Error(`it has more than ${limits.entriesMax} entries`);
    const bytes = await readWhole(entry as AsyncIterable<Uint8Array>, limits.fileBytesMax);
    if (entry.header.type === 'file') yield { name: posix.basename(entry.header.name), bytes };
  }
  await fed;
}

function capped(bytesMax: number) {
  return async function* (chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
    let size = 0;
    for await (const chunk of chunks) {
      size += chunk.length;
      if (size > bytesMax) throw new Error(`it inflates to more than ${bytesMax} bytes`);
      yield chunk;
    }
  };
}
