import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';

const MEGABYTES_MAX = 1;

/** For the files that settings name. A wrong path may lead to a huge file, so no more than the limit is read. */
export async function readSmallFile(path: string, megabytesMax = MEGABYTES_MAX): Promise<Buffer> {
  const bytesMax = megabytesMax * 1e6;
  const bytes = await buffer(createReadStream(path, { end: bytesMax }));
  if (bytes.length > bytesMax) throw new Error(`it is larger than ${megabytesMax} MB. Check its path.`);
  return bytes;
}

/** Drops a BOM, and refuses what is not UTF-8. */
export async function readSmallText(path: string, megabytesMax?: number): Promise<string> {
  const bytes = await readSmallFile(path, megabytesMax);
  if (bytes.includes(0)) throw new Error('it looks like UTF-16. Save it as UTF-8.');
  return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
}
