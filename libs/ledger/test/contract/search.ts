import { expect, test } from 'vitest';
import { updateContexts } from '../../src/contexts.ts';
import { findInvoiceIds } from '../../src/invoices/search.ts';
import type { Criteria } from '../../src/invoices/search-paths.ts';
import { insertSession } from '../../src/sessions.ts';
import type { Fixture } from '../contract.ts';
import { BATCH, invoice, OTHER_SELLER, store, twinOf } from '../rows.ts';

export function contract(fixture: Fixture) {
  test('finds invoices by every criterion', async () => {
    const { ledger } = fixture;
    const session = await ledger.write((tx) => insertSession(tx, { ...BATCH, lane: 'batch', state: 'opened' }));
    await store(
      ledger,
      invoice(1, { status: 'accepted', ksef_number: 'K-1', settled_at_ms: 1, issue_date: '2026-12-31' }),
      invoice(2, { ...twinOf(1), account: 'shop' }),
      invoice(3, { status: 'rejected', error_code: 'ksef_450', unresolved: 1, settled_at_ms: 1 }),
      invoice(4, { status: 'sending', session_id: session.id }),
      invoice(5),
      invoice(6, { context: OTHER_SELLER }),
    );
    await ledger.write((tx) => updateContexts(tx, [OTHER_SELLER], { paused: 1 }));
    const cases: [Criteria, number[]][] = [
      [{}, [1, 2, 3, 4, 5, 6]],
      [{ ids: [2, 5, 2 ** 50] }, [2, 5]],
      [{ anyOf: { text: 'K-1', id: 2 ** 50 } }, [1, 2]],
      [{ clientRef: 'order-3' }, [3]],
      [{ invoiceNumber: 'FV/4' }, [4]],
      [{ ksefNumber: 'K-1', account: 'shop' }, [2]],
      [{ sessionId: session.id }, [4]],
      [{ statuses: ['accepted'] }, [1, 2]],
      [{ statuses: ['queued', 'sending'] }, [4, 5]],
      [{ statuses: ['held'] }, [6]],
      [{ errorCode: 'paused' }, [6]],
      [{ errorCode: 'ksef_450', unresolved: true }, [3]],
      [{ context: OTHER_SELLER }, [6]],
      [{ account: 'shop' }, [2]],
      [{ issuedFrom: '2026-12-01', issuedTo: '2026-12-31' }, [1]],
      [{ minId: 2, maxId: 3 }, [2, 3]],
    ];
    for (const [criteria, ids] of cases) {
      expect([criteria, await findInvoiceIds(ledger, criteria, { order: 'asc', limit: 9 })]).toEqual([criteria, ids]);
    }
    expect(await findInvoiceIds(ledger, {}, { order: 'desc', limit: 2 })).toEqual([6, 5]);
  });
}
