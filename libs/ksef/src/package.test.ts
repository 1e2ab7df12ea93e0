import { createDecipheriv, randomBytes } from 'node:crypto';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { hashOf, options } from '../test/scripted-ksef.ts';
import { buildPackage, partRanges } from './package.ts';

const spoolDir = mkdtempSync(join(tmpdir(), 'spool-'));
afterAll(() => rmSync(spoolDir, { recursive: true }));

const blocks = Array.from({ length: 300 }, (_, i) => new Uint8Array(randomBytes(7 * i)));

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

test.each([
  ['memory', 1],
  ['a spool file', 1e9],
])('a package held in %s is split and then encrypted', async (_, rawBytes) => {
  const built = await build(blocks, { rawBytes });
  expect(hashOf(await openPackage(built))).toBe(hashOf(Buffer.concat(blocks)));
  expect(built.parts.map((part) => part.ordinal)).toEqual([1, 2, 3, 4, 5, 6, 7]);
  expect(hashOf(await buffer(built.parts[3].read()))).toBe(built.parts[3].hash);
  expect(readdirSync(spoolDir)).toEqual([]);
  await built.dispose();
});

test('the part size follows the packed size, not the raw one', async () => {
  expect((await build([randomBytes(3000)], { partBytes: 1000, rawBytes: 1_000_000 })).parts[0].size).toBe(1008);
  expect((await build(blocks, { partBytes: 1000 })).parts).toHaveLength(50);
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

test('a failing source fails the package', async () => {
  function* source() {
    yield* blocks;
    throw new Error('ledger gone');
  }
  await expect(build(source(), { rawBytes: 1e9 })).rejects.toThrow('ledger gone');
});

test('an abort ends the packing and closes the source', async () => {
  const controller = new AbortController();
  let isClosed = false;
  function* source() {
    try {
      for (let i = 0; ; i++) yield i === 3 ? (controller.abort(new Error('stop')) ?? blocks[9]) : blocks[9];
    } finally {
      isClosed = true;
    }
  }
  await expect(build(source(), { signal: controller.signal })).rejects.toThrow('stop');
  expect(isClosed).toBe(true);
});
