import { expect, test } from 'vitest';
import {
  addCalls,
  blockCalls,
  countCalls,
  finishCalls,
  pruneCalls,
  readBlock,
  readBlocks,
  readCalls,
} from '../../src/calls.ts';
import type { Fixture } from '../contract.ts';

const COUNTER = { scope: 'a', group: 'batchSession' };
const AT_MS = 1_800_000_000_000;

export function contract(fixture: Fixture) {
  test("keeps each counter's calls, newest first, until they are pruned", async () => {
    const { ledger } = fixture;
    await ledger.write(async (tx) => {
      for (const n of [1, 2, 3, 9]) await addCalls(tx, COUNTER, [`call-${n}`], AT_MS + n);
      await addCalls(tx, { ...COUNTER, scope: 'b' }, ['other'], AT_MS);
      await finishCalls(tx, [{ id: 'call-9', at_ms: AT_MS + 4 }]);
    });
    expect(await readCalls(ledger, COUNTER, AT_MS, 2)).toEqual([AT_MS + 4, AT_MS + 3]);
    expect(await countCalls(ledger, AT_MS + 1)).toEqual([{ ...COUNTER, count: 3 }]);
    await ledger.write((tx) => pruneCalls(tx, AT_MS + 4));
    expect(await readCalls(ledger, COUNTER, 0, 10)).toEqual([AT_MS + 4]);
  });

  test('never shortens a block', async () => {
    const { ledger } = fixture;
    expect(await readBlock(ledger, COUNTER)).toBe(0);
    for (const untilMs of [AT_MS, AT_MS + 9, AT_MS + 5]) await ledger.write((tx) => blockCalls(tx, COUNTER, untilMs));
    expect(await readBlocks(ledger, AT_MS)).toEqual([{ ...COUNTER, until_ms: AT_MS + 9 }]);
    expect(await readBlocks(ledger, AT_MS + 9)).toEqual([]);
  });
}
