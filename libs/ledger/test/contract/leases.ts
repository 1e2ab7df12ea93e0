import { expect, test } from 'vitest';
import { assertLease, LeaseLost, readLeases, readNodes, removeNodes, setHolder, writeNode } from '../../src/leases.ts';
import { readMeta, writeMeta } from '../../src/meta.ts';
import type { Fixture } from '../contract.ts';

export function contract(fixture: Fixture) {
  test('fences out the last holder', async () => {
    const { ledger } = fixture;
    const first = { name: 'send:1', epoch: 1 };
    const writeAsFirst = (value: string) =>
      ledger.write(async (tx) => {
        await assertLease(tx, first);
        await writeMeta(tx, 'work', value);
      });
    await expect(writeAsFirst('never granted')).rejects.toThrow(LeaseLost);
    await ledger.write((tx) => setHolder(tx, first, 'a'));
    await writeAsFirst('in time');
    await (await fixture.open()).write((tx) => setHolder(tx, { ...first, epoch: 2 }, 'b'));
    await expect(writeAsFirst('too late')).rejects.toThrow(LeaseLost);
    expect(await readMeta(ledger, 'work')).toBe('in time');
  });

  test("renews a node, and frees a removed one's leases without lowering their epochs", async () => {
    const { ledger } = fixture;
    const node = (id: string, expiresAtMs: number) => ({ id, steady: id === 'a', duties: ['x', 'y'], expiresAtMs });
    await ledger.write(async (tx) => {
      for (const entry of [node('a', 1), node('B', 2), node('c', 3), node('a', 2 ** 42)]) await writeNode(tx, entry);
      await setHolder(tx, { name: 'x', epoch: 4 }, 'c');
      await setHolder(tx, { name: 'y', epoch: 1 }, 'a');
      await removeNodes(tx, ['c']);
    });
    expect(await readNodes(ledger)).toEqual([node('B', 2), node('a', 2 ** 42)]);
    expect(new Set(await readLeases(ledger))).toEqual(
      new Set([
        { name: 'x', holder: null, epoch: 4 },
        { name: 'y', holder: 'a', epoch: 1 },
      ]),
    );
  });
}
