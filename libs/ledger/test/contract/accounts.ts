import { expect, test } from 'vitest';
import { readDeliveries, readPending, requeueDeliveries } from '../../src/accounts/deliveries.ts';
import { putRows, readUnexpired, removeExpired } from '../../src/accounts/expiring.ts';
import { countOwned, readEndedIds, readHeldIds } from '../../src/accounts/invoices.ts';
import {
  insertKey,
  markRevoked,
  readKeys,
  readLoginFailures,
  readOthersDemand,
  readValidKeys,
} from '../../src/accounts/keys.ts';
import { nextSandboxId, readRelated, readSandboxPage, readSandboxRow } from '../../src/accounts/sandbox.ts';
import { tryStep } from '../../src/accounts/savepoint.ts';
import { insertRows } from '../../src/bulk.ts';
import type { Fixture } from '../contract.ts';
import { FAR_MS, idsOf, invoice, sortedIdsOf, store, twinOf } from '../rows.ts';

const key = (id: string) =>
  ({
    id,
    name: id,
    hash: `hash-${id}`,
    account: 'shop',
    scopes: 'read',
    mode: 'live',
    created_at_ms: FAR_MS,
    revoked_at_ms: null,
  }) as const;

export function contract(fixture: Fixture) {
  test('finds keys by their hash until they are revoked', async () => {
    const { ledger } = fixture;
    await ledger.write(async (tx) => {
      for (const id of ['b', 'a']) await insertKey(tx, key(id));
      await markRevoked(tx, 'b');
    });
    expect(await readKeys(ledger)).toMatchObject([key('a'), { id: 'b', revoked_at_ms: expect.any(Number) }]);
    expect(await readValidKeys(ledger, ['hash-a', 'hash-b'])).toEqual([key('a')]);
    expect(await readValidKeys(ledger, [])).toEqual([]);
  });

  test('goes on after a step that failed, without what the step did', async () => {
    await fixture.ledger.write(async (tx) => {
      await tryStep(tx, () => insertKey(tx, key('a')).then(() => insertKey(tx, key('a'))));
      await tryStep(tx, () => insertKey(tx, key('b')));
    });
    expect(await readKeys(fixture.ledger)).toEqual([key('b')]);
  });

  test('replaces rows, and counts the expired as gone', async () => {
    const { ledger } = fixture;
    const failure = (id: string, expires_at_ms: number) => ({ id, address: '::1', expires_at_ms });
    const demand = (node: string) => ({ id: node, node, key_id: 'a', requests: 1, expires_at_ms: FAR_MS });
    await ledger.write(async (tx) => {
      await putRows(tx, 'login_failures', [failure('a', 1), failure('b', 2), failure('c', 3)]);
      await putRows(tx, 'login_failures', [failure('c', FAR_MS)]);
      await putRows(tx, 'key_demand', [demand('me'), demand('other')]);
    });
    expect([...(await readUnexpired(ledger, 'login_failures', ['a', 'c'], 10)).keys()]).toEqual(['c']);
    expect(await readLoginFailures(ledger, ['::1'], 1)).toEqual([failure('c', FAR_MS), failure('b', 2)]);
    expect(await ledger.write((tx) => readOthersDemand(tx, 'me'))).toEqual([demand('other')]);
    for (const removed of [1, 1, 0])
      expect(await ledger.write((tx) => removeExpired(tx, 'login_failures', 1))).toBe(removed);
  });

  test('lists and requeues deliveries', async () => {
    const { ledger } = fixture;
    const sent = {
      webhook: 'erp',
      type: 'invoice.accepted',
      payload: '{}',
      attempts: 3,
      last_result: null,
      queued_at_ms: 1,
    };
    const failed = { ...sent, id: '1', state: 'failed', due_at_ms: null, expires_at_ms: FAR_MS } as const;
    const pending = { ...sent, id: '2', state: 'pending', due_at_ms: FAR_MS, expires_at_ms: null } as const;
    await ledger.write((tx) => putRows(tx, 'webhook_deliveries', [failed, pending]));
    expect(await readDeliveries(ledger, {}, 9)).toEqual([pending, failed]);
    expect(await readDeliveries(ledger, { state: 'failed', webhook: 'erp', before: '2' }, 9)).toEqual([failed]);
    await ledger.write((tx) => requeueDeliveries(tx, ['1']));
    expect(await readPending(ledger, 'erp', 9)).toMatchObject([{ id: '1', attempts: 0 }, pending]);
  });

  test("keeps each account's sandbox apart", async () => {
    const { ledger } = fixture;
    const id = await ledger.write(nextSandboxId);
    const entry = { status: 'accepted', hash: 'h', outcome: '{}', body_base64: '', expires_at_ms: FAR_MS };
    const rows = ['shop', 'shop', 'other'].map((account, index) => ({ ...entry, id: id + index, account }));
    await ledger.write((tx) => insertRows(tx, 'sandbox_invoices', rows));
    const related = await readRelated(ledger, 'shop', [{ hash: 'h', invoice_number: 'FV/1', client_ref: null }]);
    expect(sortedIdsOf(related)).toEqual([id, id + 1]);
    const criteria = { equal: { account: 'shop' }, statuses: ['accepted'], belowId: id + 9 };
    expect(idsOf(await readSandboxPage(ledger, criteria, 9))).toEqual([id + 1, id]);
    expect(await readSandboxRow(ledger, 'other', id + 2)).toMatchObject(rows[2]);
    expect(await readSandboxRow(ledger, 'other', id)).toBeUndefined();
  });

  test('finds held and ended invoices, and those that an account gave', async () => {
    const { ledger } = fixture;
    const accepted = (id: number) => invoice(id, { status: 'accepted', ksef_number: `K-${id}`, settled_at_ms: 1 });
    const held = invoice(4, { status: 'held', error_code: 'quota' });
    await store(ledger, accepted(1), accepted(2), invoice(3, { ...twinOf(1), account: 'shop' }), held);
    expect(await readHeldIds(ledger, ['quota'])).toEqual([4]);
    expect(await readEndedIds(ledger, [3, 4])).toEqual([3]);
    expect(await countOwned(ledger, 'shop', ['K-1', 'K-2'])).toBe(1);
  });
}
