import { buffer } from 'node:stream/consumers';
import { gunzipSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { extract } from 'tar-stream';
import { expect, test } from 'vitest';
import { readTarball, Tarball } from './tarball.ts';

const content = fc.oneof(fc.constantFrom(0, 511, 512, 513), fc.nat(3000)).map((size) => Buffer.alloc(size, `ż${size}`));

test('another tar reader gets every file, and each member reads alone', async () => {
  const story = async (groups: Buffer[][], page: Buffer) => {
    const members = groups.map((group, at) => group.map((bytes, index) => ({ name: `f/${at}-${index}.xml`, bytes })));
    const tarball = new Tarball(1_800_000_000_000);
    const ranges = [];
    for (const files of members) ranges.push(await tarball.add(files));
    const pageRange = tarball.addGzipped('page', gzipSync(page), page.length);
    const whole = tarball.finish();
    const cut = ({ offset, size }) => whole.subarray(offset, offset + size);
    const pairs = (files) => files.map(({ name, bytes }) => [name, bytes.toString('hex')]);

    const entries = extract();
    entries.end(gunzipSync(whole));
    const found = [];
    for await (const entry of entries) found.push({ name: entry.header.name, bytes: await buffer(entry) });
    expect(pairs(found)).toEqual(pairs([...members.flat(), { name: 'page', bytes: page }]));
    for (const [at, range] of ranges.entries()) {
      const alone = [...(await readTarball(cut(range)))].map(([name, bytes]) => ({ name, bytes }));
      expect(pairs(alone)).toEqual(pairs(members[at]));
    }
    expect(gunzipSync(cut(pageRange)).equals(page)).toBe(true);
  };
  const groups = fc.array(fc.array(content, { maxLength: 4 }), { maxLength: 4 });
  await fc.assert(fc.asyncProperty(groups, content, story), { seed: 1, numRuns: 40 });
});

test('what is cut short or is no tar file is refused', async () => {
  const tarball = new Tarball(0);
  await tarball.add([{ name: 'a', bytes: Buffer.alloc(2000, 'x') }]);
  const tar = gunzipSync(tarball.finish());
  await expect(readTarball(gzipSync(tar.subarray(0, 1500)))).rejects.toThrow('not a whole tar file');
  await expect(readTarball(gzipSync('x'.repeat(2000)))).rejects.toThrow('not a whole tar file');
  await expect(tarball.add([{ name: 'n'.repeat(100), bytes: Buffer.alloc(1) }])).rejects.toThrow('too long');
});
