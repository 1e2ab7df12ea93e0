import { expect, test } from 'vitest';
import { flushContexts, readContexts, readNamedContexts, touchContexts, updateContexts } from '../../src/contexts.ts';
import type { Fixture } from '../contract.ts';
import { invoice, OTHER_SELLER, SELLER, store } from '../rows.ts';

export function contract(fixture: Fixture) {
  test('gives the contexts that changed since a reading', async () => {
    const { ledger } = fixture;
    await ledger.write((tx) => touchContexts(tx, [SELLER, OTHER_SELLER], 'touch'));
    const seen = Math.max(...(await readContexts(ledger)).map((state) => state.touched));
    expect(await readContexts(ledger, seen)).toEqual([]);
    await ledger.write((tx) => updateContexts(tx, [SELLER], { paused: 1 }));
    expect(await readContexts(ledger, seen)).toMatchObject([{ context: SELLER, paused: 1, urged: 1, queued: 0 }]);
  });

  test('urges the sender for an urgent invoice only, and flushes what is queued', async () => {
    const { ledger } = fixture;
    await store(ledger, invoice(1), invoice(2), invoice(3, { context: OTHER_SELLER, urgent: 1 }));
    expect(await readNamedContexts(ledger, [SELLER])).toMatchObject([{ urged: 0, queued: 2 }]);
    await ledger.write((tx) => flushContexts(tx, SELLER));
    expect(await readNamedContexts(ledger, [SELLER])).toMatchObject([{ urged: 1, flush_through: 3 }]);
    expect(await readNamedContexts(ledger, [OTHER_SELLER])).toMatchObject([{ urged: 1, flush_through: 0 }]);
  });
}
