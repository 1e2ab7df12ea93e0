import { expect, test } from 'vitest';
import { insertRows } from '../../src/bulk.ts';
import {
  advanceCheckpoint,
  noteRun,
  readCheckpoint,
  readCheckpoints,
  startCheckpoint,
} from '../../src/downloads/checkpoints.ts';
import {
  readAcceptedBetween,
  readByKsefNumbers,
  readBySameBytes,
  readReconciliationRows,
  writeReconciliation,
} from '../../src/downloads/reconciliations.ts';
import { countReceivedBefore, deleteReceivedBefore, readBundleKeys } from '../../src/downloads/retention.ts';
import {
  addRoles,
  attachBundle,
  countOwed,
  insertDownloads,
  postponeOwed,
  readDownloads,
  readKnown,
  readOwed,
} from '../../src/downloads/rows.ts';
import { findDownloads } from '../../src/downloads/search.ts';
import type { Fixture } from '../contract.ts';

const AT_MS = 1_800_000_000_000;
const FEED = { context: 'a', role: 'buyer' };

function download(n: number, more = {}) {
  const times = { received_at_ms: AT_MS + n, stored_at_ms: AT_MS, listed_at_ms: AT_MS, issue_date: '2027-01-05' };
  const amounts = { net_amount: '1.5', vat_amount: '0', gross_amount: '1.5', currency: 'PLN' };
  const kinds = { form: 'FA(3)', kind: 'VAT', self_billed: 0, has_attachment: 0, roles: 1, hash: 'h' };
  const names = { context: 'a', ksef_number: `K${n}`, invoice_number: `FV/${n}`, seller_nip: 's', names: 'firma' };
  return { ...times, ...amounts, ...kinds, ...names, bundle: 'b', ...more };
}

export function contract(fixture: Fixture) {
  test('widens roles, and keeps track of XML that is owed', async () => {
    const { ledger } = fixture;
    const owed = { bundle: null, retry_at_ms: AT_MS };
    await ledger.write(async (tx) => {
      await insertDownloads(tx, [download(1), download(2, owed), download(3, owed), download(1, { context: 'b' })]);
      await addRoles(tx, [1], 2);
      await postponeOwed(tx, 3, AT_MS + 1);
    });
    expect([...(await readKnown(ledger, 'a', ['K1', 'K9'])).values()]).toMatchObject([{ id: 1, roles: 3 }]);
    expect(await readDownloads(ledger, ['K1'])).toHaveLength(2);
    expect(await readOwed(ledger, 'a', AT_MS, 9)).toMatchObject([{ id: 2 }]);
    await ledger.write((tx) => attachBundle(tx, [2], 'c'));
    expect(await countOwed(ledger)).toEqual([{ context: 'a', count: 1 }]);
    expect((await readBundleKeys(ledger)).sort()).toEqual(['b', 'c']);
    await deleteReceivedBefore(ledger, { context: 'a', beforeMs: AT_MS + 3 });
    expect(await countReceivedBefore(ledger, { context: undefined, beforeMs: AT_MS + 9 })).toBe(2);
  });

  test('searches across slices, and takes wildcards as text', async () => {
    const { ledger } = fixture;
    const odd = { id: 25_000, names: 'żółć 100%', roles: 2, context: 'b', issue_date: '2027-01-06' };
    await ledger.write((tx) =>
      insertRows(tx, 'downloads', [download(1, { id: 1 }), download(2, { id: 2 }), download(3, odd)]),
    );
    const find = async (filter, page = { limit: 9 }) => {
      const { rows, beforeId } = await findDownloads(ledger, filter, page);
      return [...rows.map((row) => row.ksef_number), beforeId];
    };
    expect(await find({}, { limit: 2 })).toEqual(['K3', 'K2', 2]);
    expect(await find({}, { limit: 2, beforeId: 2 })).toEqual(['K1', null]);
    const filters = [{ party: 'ŻÓŁ' }, { party: '%' }, { roleBit: 2 }, { contexts: ['b'] }, { number: 'FV/3' }];
    for (const filter of [...filters, { issuedFrom: '2027-01-06' }, { receivedFromMs: AT_MS + 3 }]) {
      expect(await find(filter)).toEqual(['K3', null]);
    }
    expect(await find({ party: 's', issuedTo: '2027-01-05', receivedBeforeMs: AT_MS + 2 })).toEqual(['K1', null]);
    expect(await find({ contexts: [] })).toEqual([null]);
  });

  test('moves a checkpoint only forward, and never over a gap', async () => {
    const { ledger } = fixture;
    await ledger.write(async (tx) => {
      await startCheckpoint(tx, FEED, AT_MS);
      for (const [from, to] of [
        [0, 5],
        [0, 3],
        [6, 9],
      ])
        await advanceCheckpoint(tx, FEED, AT_MS + from, AT_MS + to);
      await noteRun(tx, FEED, { caught_up_at_ms: AT_MS });
    });
    expect(await readCheckpoint(ledger, FEED)).toMatchObject({ through_ms: AT_MS + 5, caught_up_at_ms: AT_MS });
    await ledger.write((tx) => startCheckpoint(tx, FEED, 7));
    expect(await readCheckpoints(ledger)).toMatchObject([{ since_ms: 7, through_ms: 7, caught_up_at_ms: null }]);
  });

  test('reads accepted invoices by the date in their number, across slices', async () => {
    const { ledger } = fixture;
    const shared = { status: 'accepted', account: 'a', channel: 'file', received_at_ms: 1, context: 'a', claim: 'VAT' };
    const invoices = Array.from({ length: 4500 }, (_, n) => {
      const ksef_number = `1234567890-2027010${1 + (n % 3)}-${n}`;
      return { ...shared, id: n + 1, seller_nip: 's', invoice_number: `FV/${n}`, hash: `h${n}`, ksef_number };
    });
    await ledger.write((tx) => insertRows(tx, 'invoices', invoices));
    const ids = [];
    for await (const slice of readAcceptedBetween(ledger, { from: '2027-01-02', to: '2027-01-03' })) {
      ids.push(...slice.map((row) => row.id));
    }
    expect(ids).toEqual(invoices.filter((_, n) => n % 3 > 0).map((row) => row.id));
    expect(await readByKsefNumbers(ledger, [invoices[4].ksef_number])).toMatchObject([{ id: 5 }]);
    const wanted = ['h4', 'other'].map((hash) => ({ invoice_number: 'FV/4', seller_nip: 's', hash }));
    expect(await readBySameBytes(ledger, wanted)).toMatchObject([{ id: 5 }]);
  });

  test("keeps each context's last reconciliation", async () => {
    const { ledger } = fixture;
    for (const summary of ['1', '2']) {
      await ledger.write((tx) => writeReconciliation(tx, { context: 'a', ended_at_ms: AT_MS, summary }));
    }
    expect(await readReconciliationRows(ledger)).toEqual([{ context: 'a', ended_at_ms: AT_MS, summary: '2' }]);
  });
}
