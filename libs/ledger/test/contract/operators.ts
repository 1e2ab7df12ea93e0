import { expect, test } from 'vitest';
import { extendAction, insertAction, readActions, readActionsOn } from '../../src/actions.ts';
import { FLOW_KEPT_MS, pruneFlow, readFlow } from '../../src/flow.ts';
import { readHistory, readNoted, readTwinIds, withBodies } from '../../src/invoices/history.ts';
import { countProblems } from '../../src/invoices/owed.ts';
import { transition } from '../../src/invoices/transition.ts';
import { insertSegments } from '../../src/segments.ts';
import { countMembers, findSessions, readSession } from '../../src/session-search.ts';
import { insertSession } from '../../src/sessions.ts';
import type { Fixture } from '../contract.ts';
import { BATCH, FAR_MS, idsOf, invoice, SELLER, store, twinOf } from '../rows.ts';

export function contract(fixture: Fixture) {
  test('logs actions, and finds them by invoice', async () => {
    const { ledger } = fixture;
    const action = { who: 'cli', action: 'replay', selection: '{}', result: '{}' };
    const [first, second] = await ledger.write(async (tx) => [
      await insertAction(tx, action),
      await insertAction(tx, action),
    ]);
    await ledger.write((tx) => extendAction(tx, first, '{"done":1}', [2 ** 50]));
    expect(idsOf(await readActions(ledger, undefined, 9))).toEqual([second, first]);
    expect(idsOf(await readActions(ledger, second, 9))).toEqual([first]);
    expect(await readActionsOn(ledger, 2 ** 50, 9)).toMatchObject([{ id: first, result: '{"done":1}' }]);
  });

  test('sums the flow by steps of time, and forgets old steps', async () => {
    const { ledger } = fixture;
    await store(ledger, invoice(1), invoice(2));
    await ledger.write((tx) => transition(tx, [{ invoice: invoice(1), to: { status: 'accepted' } }]));
    const [step, ...others] = await readFlow(ledger, 0, FAR_MS);
    expect([step, others]).toMatchObject([{ at_ms: 0, received: 2, accepted: 1, backlog_change: 1 }, []]);
    expect(step?.latency_sum_ms).toBe(step?.latency_max_ms);
    await ledger.write((tx) => pruneFlow({ ...tx, nowMs: tx.nowMs + 2 * FLOW_KEPT_MS }));
    expect(await readFlow(ledger, 0, 5000)).toEqual([]);
  });

  test("tells an invoice's history, twins and problems", async () => {
    const { ledger } = fixture;
    const invoices = [invoice(1, { segment_id: 7 }), invoice(2, { segment_id: 8 }), invoice(3, twinOf(1))];
    await store(ledger, ...invoices);
    await ledger.write(async (tx) => {
      await insertSegments(tx, [{ id: 7, raw_size: 1, bytes: Uint8Array.of(0) }]);
      await transition(tx, [{ invoice: invoice(1), to: { status: 'held', error_code: 'quota' } }]);
    });
    expect(await readHistory(ledger, 1, 9)).toMatchObject([{ status: 'held', note: 'quota' }]);
    expect(await readNoted(ledger, [1, 2], ['quota'])).toEqual(new Set([1]));
    expect(await readTwinIds(ledger, 1, 9)).toEqual([3]);
    expect(idsOf(await withBodies(ledger, invoices))).toEqual([1]);
    expect(await countProblems(ledger)).toEqual([
      { status: 'held', error_code: 'quota', context: SELLER, count: 1, oldest_id: 1 },
    ]);
  });

  test('finds sessions', async () => {
    const { ledger } = fixture;
    const { id } = await ledger.write((tx) =>
      insertSession(tx, { ...BATCH, lane: 'batch', state: 'opened', reference: 'S' }),
    );
    await store(ledger, invoice(1, { status: 'sending', session_id: id }));
    expect(idsOf(await findSessions(ledger, { context: SELLER, state: 'opened', beforeId: id + 1 }, 9))).toEqual([id]);
    expect([await readSession(ledger, id), await readSession(ledger, 'S')]).toMatchObject([{ id }, { id }]);
    expect(await countMembers(ledger, id)).toEqual([{ status: 'sending', count: 1 }]);
  });
}
