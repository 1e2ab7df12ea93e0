import { randomBytes } from 'node:crypto';
import { expect, test, vi } from 'vitest';
import { insertRows, lastId, listOf, nextId, updateRows } from '../../src/bulk.ts';
import { readInvoices } from '../../src/invoices/claims.ts';
import { insertInvoices } from '../../src/invoices/insert.ts';
import { readTallies } from '../../src/invoices/tallies.ts';
import type { Ledger } from '../../src/ledger.ts';
import { readMeta, writeMeta } from '../../src/meta.ts';
import { insertSegments } from '../../src/segments.ts';
import type { Fixture } from '../contract.ts';
import { idsOf, invoice, range, store } from '../rows.ts';

export function contract(fixture: Fixture) {
  test('runs one transaction at a time across handles', async () => {
    const ledgers = [fixture.ledger, await fixture.open(), await fixture.open()];
    const count = (ledger: Ledger) =>
      ledger.write(async (tx) => writeMeta(tx, 'count', ((await readMeta<number>(tx, 'count')) ?? 0) + 1));
    await Promise.all(ledgers.flatMap((ledger) => range(0, 15).map(() => count(ledger))));
    expect(await readMeta(fixture.ledger, 'count')).toBe(45);
  });

  test('stores nothing when the work throws', async () => {
    const { ledger } = fixture;
    const failing = ledger.write(async (tx) => {
      await insertInvoices(tx, [invoice(1)]);
      throw new Error('Changed my mind');
    });
    await expect(failing).rejects.toThrow('Changed my mind');
    expect(await readInvoices(ledger, [1])).toEqual([]);
    expect(await readTallies(ledger)).toEqual([]);
  });

  test('stores nothing on a full disk, and works again once there is room', async () => {
    const { ledger } = fixture;
    const record = () =>
      ledger.write(async (tx) => {
        await insertInvoices(tx, [invoice(1)]);
        await insertSegments(tx, [{ id: 1, raw_size: 1, bytes: randomBytes(500_000) }]);
      });
    const makeRoom = await fixture.fill(ledger);
    await expect(record()).rejects.toThrow(/full|No space/);
    expect([await readInvoices(ledger, [1]), await readTallies(ledger)]).toEqual([[], []]);
    await makeRoom();
    await record();
    expect(idsOf(await readInvoices(ledger, [1]))).toEqual([1]);
  });

  test('signals its own handle and others, after the commit', async () => {
    const other = await fixture.open();
    const seen: Record<string, unknown> = {};
    const reads: Promise<unknown>[] = [];
    const stops = Object.entries({ own: fixture.ledger, other }).map(([name, ledger]) =>
      ledger.listen('outbox', () => {
        reads.push(readMeta(ledger, 'news').then((news) => Object.assign(seen, { [name]: news })));
      }),
    );
    await fixture.ledger.write(async (tx) => {
      tx.signal('outbox');
      await writeMeta(tx, 'news', 'good');
    });
    await vi.waitFor(() => expect(seen).toEqual({ own: 'good', other: 'good' }), 30_000);
    for (const stop of stops) stop();
    await Promise.all(reads);
  });

  test('gives whole milliseconds, and ids that grow past both the clock and the last id', async () => {
    const { ledger } = fixture;
    const [nowMs, id] = await ledger.write(async (tx) => [tx.nowMs, await nextId(tx, 'invoices')] as const);
    expect(Number.isInteger(nowMs)).toBe(true);
    expect(id).toBe(nowMs * 1000);
    const farId = Number.MAX_SAFE_INTEGER - 1;
    await store(ledger, invoice(farId));
    expect(await lastId(ledger, 'invoices')).toBe(farId);
    expect(await ledger.write((tx) => nextId(tx, 'invoices'))).toBe(farId + 1);
  });

  test('keeps any text as it is, and orders it by its bytes', async () => {
    const { ledger } = fixture;
    const texts = ['NULL', '', ' a ', 'Z', 'z', 'ą', 'Łódź', '{"a",b}', "'); --", '\\', '\n\t', '$1 %_', '😀', '007'];
    const entries = texts.map((note) => ({ invoice_id: 1, at_ms: 1, status: 'held', note }));
    await ledger.write((tx) => insertRows(tx, 'invoice_history', entries));
    const notes = ledger.db.selectFrom('invoice_history').select('note').where('note', 'in', listOf(ledger, texts));
    const inOrder = texts.toSorted((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)));
    expect((await notes.orderBy('note').execute()).map(({ note }) => note)).toEqual(inOrder);
  });

  test('lets no odd character fail the rows beside it', async () => {
    const { ledger } = fixture;
    await store(ledger, invoice(1, { source: 'a\0b' }), invoice(2, { source: 'a\ud800b' }), invoice(3));
    expect(idsOf(await readInvoices(ledger, [1, 2, 3]))).toEqual([1, 2, 3]);
    expect(await readMeta(ledger, 'a\0b')).toBeUndefined();
  });

  test('updates only the columns that each change names', async () => {
    const { ledger } = fixture;
    await store(ledger, ...range(1, 3).map((id) => invoice(id, { source: 'old', attempts: 1 })));
    const changes = [
      { id: 1, source: null },
      { id: 2, attempts: 2, session_id: null },
      { id: 3, attempts: 3, session_id: 2 ** 50 },
    ];
    await ledger.write((tx) => updateRows(tx, 'invoices', changes));
    expect(await readInvoices(ledger, [1, 2, 3])).toMatchObject([
      { source: null, attempts: 1, session_id: null },
      { source: 'old', attempts: 2, session_id: null },
      { source: 'old', attempts: 3, session_id: 2 ** 50 },
    ]);
  });

  test('takes a list longer than any limit on parameters', async () => {
    await store(fixture.ledger, invoice(69_999));
    expect(idsOf(await readInvoices(fixture.ledger, range(1, 70_000)))).toEqual([69_999]);
  });
}
