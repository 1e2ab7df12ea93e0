import { expect, test } from 'vitest';
import { insertRefusedInputs, readRefusedInputs } from '../../src/invoices/insert.ts';
import { encodeSegment } from '../../src/segment-codec.ts';
import { insertSegments, readBody } from '../../src/segments.ts';
import { keepUpo, readUpoPages } from '../../src/upos.ts';
import type { Fixture } from '../contract.ts';
import { range } from '../rows.ts';

const EVERY_BYTE = range(0, 256);

export function contract(fixture: Fixture) {
  test('gives a body back out of its segment, and says when it is gone', async () => {
    const { ledger } = fixture;
    const segment = { id: 1, raw_size: 256, bytes: encodeSegment(Buffer.from(EVERY_BYTE)) };
    await ledger.write((tx) => insertSegments(tx, [segment]));
    expect([...(await readBody(ledger, { segment_id: 1, body_offset: 253, body_size: 2 }))]).toEqual([253, 254]);
    await expect(readBody(ledger, { segment_id: 2, body_offset: 0, body_size: 1 })).rejects.toThrow(/no longer/);
  });

  test('keeps refused inputs byte for byte, also a view of a larger buffer', async () => {
    const { ledger } = fixture;
    const all = Uint8Array.from(EVERY_BYTE);
    const values = [all, all.subarray(5, 7), Buffer.alloc(0)];
    const inputs = values.map((value, invoice_id) => ({ invoice_id, value, headers: '{}' }));
    await ledger.write((tx) => insertRefusedInputs(tx, inputs));
    const stored = (await readRefusedInputs(ledger, [0, 1, 2])).sort((a, b) => a.invoice_id - b.invoice_id);
    expect(stored.map(({ value }) => [...value])).toEqual([EVERY_BYTE, [5, 6], []]);
  });

  test("keeps the first copy of each of a UPO's pages, in order", async () => {
    const { ledger } = fixture;
    for (const [index, page] of [2, 1, 2].entries()) {
      await ledger.write((tx) => keepUpo(tx, { session_reference: 'S', page, bytes: Uint8Array.of(index) }));
    }
    expect((await readUpoPages(ledger, 'S')).map((bytes) => [...bytes])).toEqual([[1], [0]]);
  });
}
