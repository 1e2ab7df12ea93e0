import { expect, test } from 'vitest';
import { updateContexts } from '../../src/contexts.ts';
import { readInvoices } from '../../src/invoices/claims.ts';
import { nextDueAtMs, readDue, readHeldSince } from '../../src/invoices/held.ts';
import { countOwedByDate, countUnresolved, oldestWaiting } from '../../src/invoices/owed.ts';
import { readQueuedCorrections, readQueuedIds, readQueueHead, summarizeQueues } from '../../src/invoices/queue.ts';
import { RIVAL_PENDING } from '../../src/invoices/status.ts';
import { readTallies } from '../../src/invoices/tallies.ts';
import { repointTwins, transition } from '../../src/invoices/transition.ts';
import { anyUnderWay, invalidAmong, readViews } from '../../src/invoices/view.ts';
import { readOutbox } from '../../src/outbox.ts';
import type { Fixture } from '../contract.ts';
import { idsOf, invoice, OTHER_SELLER, QUEUE, SELLER, store, twinOf } from '../rows.ts';

export function contract(fixture: Fixture) {
  const announced = async () => (await readOutbox(fixture.ledger, 0, 10)).map(({ payload }) => JSON.parse(payload));

  test('keeps counts, history, twins and the outbox in step with a change of status', async () => {
    const { ledger } = fixture;
    await store(ledger, invoice(1), invoice(2), invoice(3, twinOf(2)));
    await ledger.write((tx) =>
      transition(tx, [
        { invoice: invoice(1), to: { status: 'accepted', ksef_number: 'K-1' } },
        { invoice: invoice(2), to: { status: 'rejected', error_code: 'ksef_450', error: '{}' } },
      ]),
    );
    expect(await readInvoices(ledger, [1, 2, 3])).toMatchObject([
      { queue: null, ksef_number: 'K-1', ref_claim: 'default', unresolved: 0, settled_at_ms: expect.any(Number) },
      { queue: null, ref_claim: null, unresolved: 1 },
      { ref_claim: null },
    ]);
    expect((await readTallies(ledger)).map(({ status, count }) => [status, count]).sort()).toEqual([
      ['accepted', 1],
      ['rejected', 1],
    ]);
    const history = await ledger.db.selectFrom('invoice_history').selectAll().execute();
    expect(history).toMatchObject([{ invoice_id: 2, note: 'ksef_450' }]);
    expect(await announced()).toEqual([{ final: [1, 2, 3], interim: [] }]);
    expect(await readViews(ledger, [3])).toMatchObject([{ id: 3, client_ref: 'order-3', status: 'rejected' }]);
  });

  test('lets twins follow an invoice that became a twin itself', async () => {
    const { ledger } = fixture;
    await store(ledger, invoice(1, { status: 'accepted' }), invoice(2, twinOf(1)), invoice(3, twinOf(2)));
    await ledger.write((tx) => repointTwins(tx, [{ invoice: invoice(2), to: twinOf(1) }]));
    expect(await readInvoices(ledger, [3])).toMatchObject([{ twin_of: 1 }]);
    expect(await announced()).toEqual([{ final: [2, 3], interim: [] }]);
  });

  test('tells whether invoices will move on by themselves', async () => {
    const { ledger } = fixture;
    const rival = { status: 'held', error_code: RIVAL_PENDING, waits_for: 1 } as const;
    await store(ledger, invoice(1), invoice(2, rival), invoice(3, { status: 'accepted' }));
    const moving = () => Promise.all([1, 2, 3].map((id) => anyUnderWay(ledger, [id])));
    expect(await moving()).toEqual([true, true, false]);
    await ledger.write((tx) => updateContexts(tx, [SELLER], { paused: 1 }));
    expect(await moving()).toEqual([false, false, false]);
  });

  test('sums up the queues, and puts urgent invoices at the head', async () => {
    const { ledger } = fixture;
    await store(ledger, invoice(1), invoice(2), invoice(3, { urgent: 1 }), invoice(4, { queue: 'Online' }));
    await store(ledger, invoice(5, { context: OTHER_SELLER }));
    expect(await summarizeQueues(ledger, SELLER, 2)).toMatchObject([
      { name: 'Online', count: 1, oldestId: 4, hasUrgent: false },
      { name: QUEUE, count: 2, oldestId: 1, hasUrgent: true },
    ]);
    expect(idsOf(await readQueueHead(ledger, SELLER, QUEUE, 2))).toEqual([3, 1]);
    expect((await readQueuedIds(ledger, SELLER, 10)).sort()).toEqual([1, 2, 3, 4]);
  });

  test('picks out the corrections at the head of a queue, and the invalid inputs of a list', async () => {
    const { ledger } = fixture;
    const correction = (id: number) => invoice(id, { corrects_numbers: '["FV/0"]' });
    await store(ledger, invoice(1), correction(2), correction(3), invoice(4, { status: 'invalid' }));
    expect(idsOf(await readQueuedCorrections(ledger, SELLER, QUEUE, 2))).toEqual([2]);
    expect(await invalidAmong(ledger, [3, 4])).toEqual([4]);
  });

  test('finds held invoices by their time and by their code', async () => {
    const { ledger } = fixture;
    const held = (id: number, retry_at_ms: number | null, issue_date: string) =>
      invoice(id, { status: 'held', error_code: 'quota', retry_at_ms, issue_date });
    expect(await nextDueAtMs(ledger, SELLER)).toBeUndefined();
    await store(ledger, held(1, 30, '2027-01-01'), held(2, 20, '2027-01-01'), held(3, null, '2027-01-02'));
    expect(await nextDueAtMs(ledger, SELLER)).toBe(20);
    expect(idsOf(await readDue(ledger, SELLER, 30, 10))).toEqual([2, 1]);
    expect(idsOf(await readHeldSince(ledger, 'quota', '2027-01-02', 10))).toEqual([3]);
  });

  test('counts what is still owed to KSeF', async () => {
    const { ledger } = fixture;
    expect(await oldestWaiting(ledger)).toBeUndefined();
    await store(
      ledger,
      invoice(1, { status: 'accepted', settled_at_ms: 1 }),
      invoice(2, { status: 'rejected', settled_at_ms: 1, unresolved: 1 }),
      invoice(3, twinOf(1)),
      invoice(4),
    );
    expect(await countOwedByDate(ledger)).toEqual([{ issue_date: '2027-01-04', count: 2 }]);
    expect(await countUnresolved(ledger)).toBe(1);
    expect(await oldestWaiting(ledger)).toMatchObject({ id: 4 });
  });
}
