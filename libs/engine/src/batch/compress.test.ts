import { hash, randomBytes } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import AdmZip from 'adm-zip';
import { expect, test } from 'vitest';
import { compress } from './compress.ts';

const hashOf = (bytes) => hash('sha256', bytes);
/** Several blocks' worth, with one file that is larger than a block. */
const files = Array.from({ length: 300 }, (_, i) => {
  return { name: `${i}.xml`, bytes: new Uint8Array(randomBytes(i === 200 ? 2_000_000 : 64 * i)) };
});
const listed = files.map(({ name, bytes }) => ({ name, hash: hashOf(bytes) }));
const inGroups = () => [files.slice(0, 290), [], files.slice(290)];

/** Reads only plain ustar, so any extension fails the test. */
function readUstar(tar) {
  const found = [];
  for (let at = 0; tar[at] !== 0; ) {
    const field = (start, end) => tar.toString('latin1', at + start, at + end);
    expect(field(156, 157) + field(257, 265)).toBe('0ustar\x0000');
    const size = Number.parseInt(field(124, 136), 8);
    found.push({ name: field(0, 100).replaceAll('\0', ''), hash: hashOf(tar.subarray(at + 512, at + 512 + size)) });
    at += 512 + Math.ceil(size / 512) * 512;
  }
  return found;
}

test('a tar.gz is one gzip member of plain ustar, also while others are being made', async () => {
  for (const archive of await Promise.all([1, 2, 3].map(() => buffer(compress(inGroups(), 'tar.gz'))))) {
    const tar = gunzipSync(archive);
    expect(archive.readUInt32LE(archive.length - 4)).toBe(tar.length);
    expect(readUstar(tar)).toEqual(listed);
  }
});

test('a zip holds the same files', async () => {
  const entries = new AdmZip(await buffer(compress(inGroups(), 'zip')), { noSort: true }).getEntries();
  expect(entries.map((entry) => ({ name: entry.entryName, hash: hashOf(entry.getData()) }))).toEqual(listed);
});

test.each(['a/b.xml', 'żuraw.xml', `${'a'.repeat(96)}.xml`, ''])('the name %j is refused', async (name) => {
  const archive = compress([[files[1], { name, bytes: Buffer.from('x') }]], 'tar.gz');
  await expect(buffer(archive)).rejects.toThrow('cannot hold a file named');
});

test.each(['tar.gz', 'zip'])('a failing source fails the %s', async (compression) => {
  function* source() {
    yield files;
    throw new Error('ledger gone');
  }
  await expect(buffer(compress(source(), compression))).rejects.toThrow('ledger gone');
});

test.each(['tar.gz', 'zip'])('for a %s the source is read only a few blocks ahead, and closed', async (compression) => {
  const bytes = randomBytes(500_000);
  let readBytes = 0;
  let isClosed = false;
  function* source() {
    try {
      for (; ; readBytes += bytes.length) yield [{ name: 'a.xml', bytes }];
    } finally {
      isClosed = true;
    }
  }
  let takenBytes = 0;
  for await (const block of compress(source(), compression)) {
    takenBytes += block.length;
    expect(readBytes - takenBytes).toBeLessThan(5_000_000);
    if (takenBytes > 10_000_000) break;
  }
  expect(isClosed).toBe(true);
});
