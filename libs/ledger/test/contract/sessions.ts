import { expect, test } from 'vitest';
import { readTallies } from '../../src/invoices/tallies.ts';
import {
  advanceSession,
  countUnsettled,
  insertSession,
  joinOnlineSession,
  readLiveSessions,
  readUnsettled,
  reviseSessions,
  sealBatch,
  stillUnsettled,
} from '../../src/sessions.ts';
import type { Fixture } from '../contract.ts';
import { BATCH, idsOf, invoice, OTHER_SELLER, range, SELLER, sortedIdsOf, store } from '../rows.ts';

export function contract(fixture: Fixture) {
  const openOnline = () =>
    fixture.ledger.write((tx) => insertSession(tx, { ...BATCH, lane: 'online', state: 'opened' }));

  test('seals as much of a queue as fits, and no invoice twice', async () => {
    const { ledger } = fixture;
    await store(ledger, ...range(1, 5).map((id) => invoice(id)));
    const seal = (invoices: number, bytes: number) => ledger.write((tx) => sealBatch(tx, BATCH, { invoices, bytes }));
    const batches = await Promise.all([seal(2, 1000), seal(9, 250), seal(9, 1), seal(9, 1000)]);
    expect(batches.map((batch) => batch && idsOf(batch.members))).toEqual([[1, 2], [3, 4], [5], undefined]);
    const sessionId = batches[0]?.session.id ?? 0;
    expect(sortedIdsOf(await readUnsettled(ledger, sessionId))).toEqual([1, 2]);
    expect(await countUnsettled(ledger, sessionId)).toBe(2);
    expect(await ledger.write((tx) => stillUnsettled(tx, sessionId, [2, 3]))).toEqual(new Set([2]));
    expect(await readTallies(ledger)).toEqual([{ context: SELLER, status: 'sending', count: 5 }]);
  });

  test('adds to a sealed batch up to the limits of the whole, and not once it has moved on', async () => {
    const { ledger } = fixture;
    await store(ledger, ...range(1, 6).map((id) => invoice(id)));
    const seal = (invoices, bytes, begun?) => ledger.write((tx) => sealBatch(tx, BATCH, { invoices, bytes }, begun));
    const first = await seal(2, 1000);
    const second = await seal(3, 1000, first.session);
    const { session, members } = await seal(9, 450, second.session);
    expect([idsOf(second.members), idsOf(members)]).toEqual([[3], [4]]);
    expect(session).toMatchObject({ id: first.session.id, invoice_count: 4, raw_bytes: 400 });
    expect(await seal(9, 450, session)).toBeUndefined();
    await ledger.write((tx) => advanceSession(tx, session, { state: 'opened' }));
    await expect(seal(9, 1000, session)).rejects.toThrow(/no longer/);
    expect(sortedIdsOf(await readUnsettled(ledger, session.id))).toEqual([1, 2, 3, 4]);
  });

  test('advances a session only from the state that the caller knows', async () => {
    const { ledger } = fixture;
    const opened = await openOnline();
    const closing = await ledger.write((tx) => advanceSession(tx, opened, { state: 'closing' }));
    expect(closing).toMatchObject({ ...opened, state: 'closing' });
    await expect(ledger.write((tx) => advanceSession(tx, opened, { state: 'abandoned' }))).rejects.toThrow(/no longer/);
    await ledger.write((tx) => reviseSessions(tx, [opened.id]));
    expect(await readLiveSessions(ledger)).toEqual([{ ...closing, revision: 2 }]);
    expect(await readLiveSessions(ledger, OTHER_SELLER)).toEqual([]);
    await ledger.write((tx) => advanceSession(tx, closing, { state: 'settled', ended_at_ms: tx.nowMs }));
    expect(await readLiveSessions(ledger)).toEqual([]);
  });

  test('lets no invoice join an online session that has begun to close', async () => {
    const { ledger } = fixture;
    await store(ledger, invoice(1), invoice(2));
    const session = await openOnline();
    expect(await ledger.write((tx) => joinOnlineSession(tx, session, invoice(1)))).toBe(true);
    await ledger.write((tx) => advanceSession(tx, session, { state: 'closing' }));
    expect(await ledger.write((tx) => joinOnlineSession(tx, session, invoice(2)))).toBe(false);
    expect(await readLiveSessions(ledger, SELLER)).toMatchObject([{ invoice_count: 1, raw_bytes: 100 }]);
  });
}
