import { expect, test } from 'vitest';
import { readByDigest, readOriginals, readOwners, readWaiting, resolveReplaced } from '../../src/invoices/claims.ts';
import { countUnresolved } from '../../src/invoices/owed.ts';
import type { Fixture } from '../contract.ts';
import { idsOf, invoice, OTHER_SELLER, SELLER, sortedIdsOf, store } from '../rows.ts';

const FAILED = { status: 'rejected', claim: null, ref_claim: null, unresolved: 1, settled_at_ms: 1 } as const;

export function contract(fixture: Fixture) {
  test('lets one invoice own a number, and one input a client_ref', async () => {
    const { ledger } = fixture;
    await store(ledger, invoice(1));
    await expect(store(ledger, invoice(2, { invoice_number: 'FV/1' }))).rejects.toThrow(/unique/i);
    await expect(store(ledger, invoice(2, { client_ref: 'order-1' }))).rejects.toThrow(/unique/i);
    const same = { invoice_number: 'FV/1', client_ref: 'order-1' };
    await store(ledger, invoice(2, { ...same, ...FAILED }), invoice(3, { ...same, ...FAILED }));
    await store(ledger, invoice(4, { ...same, seller_nip: OTHER_SELLER }));
  });

  test('finds the owners of numbers, bytes and client_refs', async () => {
    const { ledger } = fixture;
    await store(ledger, invoice(1), invoice(2), invoice(3, { claim: 'hash-3' }), invoice(4));
    const claimants = [
      invoice(11, { invoice_number: 'FV/1' }),
      invoice(12, { client_ref: 'order-2' }),
      invoice(13, { invoice_number: 'FV/3', hash: 'hash-3' }),
      invoice(14, { invoice_number: 'FV/4', kind: 'KOR', client_ref: 'order-4', account: 'other' }),
      invoice(15, { invoice_number: 'fv/4', client_ref: null }),
    ];
    expect(sortedIdsOf(await readOwners(ledger, claimants))).toEqual([1, 2, 3]);
  });

  test('finds originals, repeats and those who wait', async () => {
    const { ledger } = fixture;
    const held = { status: 'held', waits_for: 1, claim: null } as const;
    await store(ledger, invoice(1), invoice(2, { ...FAILED, input_digest: 'd' }), invoice(4, held), invoice(3, held));
    const numbers = ['FV/1', 'FV/2', 'FV/3'].map((invoice_number) => ({ seller_nip: SELLER, invoice_number }));
    expect(sortedIdsOf(await readOriginals(ledger, numbers))).toEqual([1, 2]);
    expect(idsOf(await readByDigest(ledger, ['d', 'e']))).toEqual([2]);
    expect(idsOf(await readWaiting(ledger, [1]))).toEqual([3, 4]);
  });

  test('resolves the failures that a mended invoice replaces', async () => {
    const { ledger } = fixture;
    await store(ledger, invoice(1, FAILED), invoice(2, FAILED), invoice(3, FAILED));
    await store(ledger, invoice(4, { invoice_number: 'FV/1' }), invoice(5, { client_ref: 'order-2' }));
    await ledger.write((tx) => resolveReplaced(tx, [4, 5]));
    expect(await countUnresolved(ledger)).toBe(1);
  });
}
