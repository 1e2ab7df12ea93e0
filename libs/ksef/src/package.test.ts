import { createDecipheriv, randomBytes } from 'node:crypto';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gunzipSync, inflateRawSync } from 'node:zlib';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { hashOf, options } from '../test/scripted-ksef.ts';
import { writeArchive } from './archive.ts';
import { buildPackage, partRanges } from './package.ts';

const spoolDir = mkdtempSync(join(tmpdir(), 'spool-'));
afterAll(() => rmSync(spoolDir, { recursive: true }));

const files = Array.from({ length: 300 }, (_, i) => ({ name: `${i}.xml`, bytes: new Uint8Array(randomBytes(7 * i)) }));

function build(chunks, overrides) {
  const source = (async function* () {
    yield* chunks;
  })();
  return buildPackage(source, {
    compression: 'tar.gz',
    partBytes: 50_001,
    rawBytes: 1,
    spoolDir,
    ...options,
    ...overrides,
  });
}

/** As KSeF would: each part checked and decrypted alone, then all joined. */
async function openPackage({ parts, key, size, hash }) {
  const plain = [];
  for (const part of parts) {
    const encrypted = await buffer(part.read());
    expect([encrypted.length, hashOf(encrypted)]).toEqual([part.size, part.hash]);
    const decipher = createDecipheriv('aes-256-cbc', key.key, key.iv);
    plain.push(decipher.update(encrypted), decipher.final());
  }
  const archive = Buffer.concat(plain);
  expect([archive.length, hashOf(archive)]).toEqual([size, hash]);
  return archive;
}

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

test.each([
  ['memory', 1],
  ['a spool file', 1e9],
])('a package held in %s is one gzip member of plain ustar, split and then encrypted', async (_, rawBytes) => {
  const built = await build([files.slice(0, 290), [], files.slice(290)], { rawBytes });
  const archive = await openPackage(built);
  const tar = gunzipSync(archive);
  expect(archive.readUInt32LE(archive.length - 4)).toBe(tar.length);
  expect(readUstar(tar)).toEqual(files.map(({ name, bytes }) => ({ name, hash: hashOf(bytes) })));
  expect(built.parts.map((part) => part.ordinal)).toEqual([1, 2, 3, 4, 5, 6, 7]);
  expect(hashOf(await buffer(built.parts[3].read()))).toBe(built.parts[3].hash);
  expect(readdirSync(spoolDir)).toEqual([]);
  await built.dispose();
});

test('a package may be a zip', async () => {
  const zip = await openPackage(await build([files.slice(100, 103)], { compression: 'zip' }));
  expect(zip.readUInt16LE(zip.length - 12)).toBe(3);
  expect(zip.toString('latin1', 30, 37)).toBe('100.xml');
  expect(hashOf(inflateRawSync(zip.subarray(37)))).toBe(hashOf(files[100].bytes));
});

test('the part size follows the packed size, not the raw one', async () => {
  const alike = Array.from({ length: 100 }, (_, i) => ({ name: `${i}.xml`, bytes: Buffer.alloc(10_000, 'a') }));
  expect((await build([alike], { partBytes: 1000, rawBytes: 1_000_000 })).parts[0].size).toBe(1008);
  expect((await build([files], { partBytes: 1000 })).parts).toHaveLength(50);
});

test('parts cover the archive within KSeF’s limits, and grow only when they must', () => {
  const property = fc.property(fc.integer({ min: 1, max: 5e9 }), fc.integer({ min: 1, max: 2e8 }), (size, wanted) => {
    const ranges = partRanges(size, wanted);
    expect(ranges.length).toBeLessThanOrEqual(50);
    expect([...ranges.map(([start]) => start), size]).toEqual([0, ...ranges.map(([, end]) => end)]);
    expect(ranges.every(([start, end]) => end > start && end - start <= 1e8)).toBe(true);
    if (wanted * 50 >= size) expect(ranges[0][1]).toBe(Math.min(wanted, size, 1e8));
  });
  fc.assert(property, { seed: 1 });
});

test.each(['a/b.xml', 'żuraw.xml', `${'a'.repeat(96)}.xml`, ''])('the name %j is refused', async (name) => {
  await expect(build([[files[1], { name, bytes: Buffer.from('x') }]])).rejects.toThrow('cannot hold a file named');
});

test('a failing source fails the package', async () => {
  function* source() {
    yield files;
    throw new Error('ledger gone');
  }
  await expect(build(source(), { rawBytes: 1e9 })).rejects.toThrow('ledger gone');
});

test('an abort ends the packing and closes the source', async () => {
  const controller = new AbortController();
  let isClosed = false;
  function* source() {
    try {
      for (let i = 0; ; i++) yield i === 3 ? (controller.abort(new Error('stop')) ?? files) : files;
    } finally {
      isClosed = true;
    }
  }
  await expect(build(source(), { signal: controller.signal })).rejects.toThrow('stop');
  expect(isClosed).toBe(true);
});

test('the source is read no further ahead of a slow disk than a few blocks, and a full disk fails the archive', async () => {
  const bytes = randomBytes(500_000);
  let aheadBytes = 0;
  let aheadMaxBytes = 0;
  let writtenBytes = 0;
  async function* source() {
    for (;;) {
      aheadBytes += bytes.length;
      aheadMaxBytes = Math.max(aheadMaxBytes, aheadBytes);
      yield [{ name: 'a.xml', bytes }];
    }
  }
  const written = writeArchive(source(), { compression: 'tar.gz', ...options }, async (block) => {
    aheadBytes -= block.length;
    writtenBytes += block.length;
    if (writtenBytes > 20_000_000) throw new Error('disk full');
  });
  await expect(written).rejects.toThrow('disk full');
  expect(aheadMaxBytes).toBeLessThan(10_000_000);
});
