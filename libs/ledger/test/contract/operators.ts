import fc from 'fast-check';
import { expect, test } from 'vitest';
import { extendAction, insertAction, readActions, readActionsOn } from '../../src/actions.ts';
import { updateContexts } from '../../src/contexts.ts';
import { pruneFlow, readFlow } from '../../src/flow.ts';
import { readHistory, readNoted, readTwinIds, withBodies } from '../../src/invoices/history.ts';
import { countProblems } from '../../src/invoices/owed.ts';
import { findInvoiceIds } from '../../src/invoices/search.ts';
import { isFailure, isFinal, STATUSES } from '../../src/invoices/status.ts';
import { transition } from '../../src/invoices/transition.ts';
import { insertSegments } from '../../src/segments.ts';
import { countMembers, countUpoPages, findSessions, readSession } from '../../src/session-search.ts';
import { insertSession } from '../../src/sessions.ts';
import type { Fixture } from '../contract.ts';
import { idsOf, invoice, range, store } from '../rows.ts';

const CONTEXTS = ['free', 'paused', 'denied'];
const hold = (code: string) => JSON.stringify({ code, message: '', details: null });
const SESSION = { lane: 'batch', form: 'FA(3)', offline: 0, state: 'processing' } as const;

export function contract(fixture: Fixture) {
  /** Every status in every kind of context and session, and a twin of each, with what a user would see of them. */
  async function storeEveryKind() {
    const { ledger } = fixture;
    const sessions = await ledger.write(async (tx) => {
      await updateContexts(tx, ['free'], { paused: 0 });
      await updateContexts(tx, ['paused'], { paused: 1 });
      await updateContexts(tx, ['denied'], { hold: hold('credentials') });
      const made = [];
      for (const context of CONTEXTS) {
        for (const own of [null, hold('unknown_status')])
          made.push(await insertSession(tx, { ...SESSION, context, hold: own }));
      }
      return made;
    });
    const kinds = sessions.flatMap((session) => STATUSES.map((status) => ({ session, status })));
    const rows = kinds.map(({ session, status }, index) => {
      const id = index + 1;
      const error_code = ['queued', 'sending', 'accepted'].includes(status) ? null : ['schema', '450'][id % 2];
      const contextHold = { denied: 'credentials', paused: status === 'queued' ? 'paused' : null }[session.context];
      const stop =
        status === 'sending' && session.hold ? 'unknown_status' : !error_code && status !== 'accepted' && contextHold;
      const row = invoice(id, {
        status,
        context: session.context,
        account: ['default', 'shop', 'erp'][id % 3],
        issue_date: `2027-01-0${1 + (id % 5)}`,
        session_id: status === 'queued' ? null : session.id,
        ksef_number: status === 'accepted' ? `K-${id}` : null,
        settled_at_ms: isFinal(status) ? 1 : null,
        unresolved: isFailure(status) && id % 5 > 0 ? 1 : 0,
        error_code,
      });
      return { row, owner: row, status: stop ? 'held' : status, code: stop || error_code };
    });
    const twins = rows.map((seen) => {
      const { id, context, invoice_number, issue_date } = seen.row;
      const twin = { status: 'twin', twin_of: id, claim: null, context, invoice_number, issue_date } as const;
      return { ...seen, row: invoice(id + 100, { ...twin, account: ['shop', 'default'][id % 2] }) };
    });
    await store(ledger, ...[...rows, ...twins].map(({ row }) => row));
    return { sessions, seen: [...rows, ...twins] };
  }

  test('finds just what a reading of every row would, whatever the criteria', async () => {
    const { sessions, seen } = await storeEveryKind();
    const rarely = <T>(...values: T[]) => fc.option(fc.constantFrom(...values), { nil: undefined, freq: 2 });
    const one = fc.oneof(
      { weight: 6, arbitrary: fc.constant({}) },
      fc.constantFrom(
        ...[{ ids: [3, 104, 999] }, { clientRef: 'order-105' }, { invoiceNumber: 'FV/9' }, { ksefNumber: 'K-4' }],
        ...['K-12', 'FV/1', 'order-2', '7'].map((text) => ({ anyOf: { text, id: Number(text) || -1 } })),
        ...sessions.map(({ id }) => ({ sessionId: id })),
      ),
    );
    const others = fc.record(
      {
        statuses: fc.subarray([...STATUSES], { minLength: 1, maxLength: 3 }),
        errorCode: rarely('450', 'paused', 'credentials', 'unknown_status'),
        unresolved: rarely(true, false),
        owed: rarely(true),
        context: rarely(...CONTEXTS),
        account: rarely('default', 'shop'),
        issuedTo: rarely('2027-01-03'),
        minId: rarely(20),
        maxId: rarely(120),
      },
      { requiredKeys: [] },
    );
    const is = (wanted, value) => wanted === undefined || wanted === value;
    const matches = (wanted, { row, owner, status, code }) =>
      (wanted.ids?.includes(row.id) ?? true) &&
      (wanted.statuses?.includes(status) ?? true) &&
      (!wanted.anyOf ||
        [String(row.id), row.client_ref, row.invoice_number, owner.ksef_number].includes(wanted.anyOf.text)) &&
      is(wanted.clientRef, row.client_ref) &&
      is(wanted.invoiceNumber, row.invoice_number) &&
      is(wanted.ksefNumber, owner.ksef_number) &&
      is(wanted.sessionId, owner.session_id) &&
      is(wanted.errorCode, code) &&
      is(wanted.context, row.context) &&
      is(wanted.account, row.account) &&
      (!wanted.unresolved || owner.unresolved === 1) &&
      (!wanted.owed || owner.unresolved === 1 || owner.settled_at_ms === null) &&
      row.issue_date <= (wanted.issuedTo ?? '9') &&
      row.id >= (wanted.minId ?? 0) &&
      row.id <= (wanted.maxId ?? 999);
    let withMatches = 0;
    const agrees = fc.asyncProperty(
      one,
      others,
      fc.constantFrom('asc', 'desc'),
      fc.constantFrom(3, 500),
      async (key, rest, order, limit) => {
        const criteria = { ...key, ...rest };
        const ids = seen.filter((each) => matches(criteria, each)).map(({ row }) => row.id);
        if (ids.length > 0) withMatches += 1;
        const expected = (order === 'asc' ? ids : ids.toReversed()).slice(0, limit);
        expect(await findInvoiceIds(fixture.ledger, criteria, { order, limit })).toEqual(expected);
      },
    );
    await fc.assert(agrees, { seed: 1, numRuns: 600 });
    expect(withMatches).toBeGreaterThan(150);
  });

  test('counts problems by cause, and finds sessions', async () => {
    const { ledger } = fixture;
    const { sessions, seen } = await storeEveryKind();
    const troubled = seen.filter(({ row }) => row.status === 'held' || row.unresolved);
    const counts = await countProblems(ledger);
    expect(counts.reduce((sum, { count }) => sum + count, 0)).toBe(troubled.length);
    expect(counts).toContainEqual({ status: 'held', error_code: '450', context: 'free', count: 2, oldest_id: 3 });
    const criteria = { context: 'paused', state: 'processing', beforeId: sessions[3].id } as const;
    expect(idsOf(await findSessions(ledger, criteria, 5))).toEqual([sessions[2].id]);
    expect([await readSession(ledger, sessions[0].id), await readSession(ledger, 'none')]).toMatchObject([
      sessions[0],
      undefined,
    ]);
    expect(await countMembers(ledger, sessions[0].id)).toContainEqual({ status: 'accepted', count: 1 });
    expect(await countUpoPages(ledger, 'none')).toBe(0);
    expect(await readTwinIds(ledger, 7, 5)).toEqual([107]);
  });

  test('keeps the flow, histories and actions', async () => {
    const { ledger } = fixture;
    const rows = range(1, 3).map((id) => invoice(id, { segment_id: id }));
    await store(ledger, ...rows);
    await ledger.write(async (tx) => {
      await insertSegments(tx, [{ id: 2, raw_size: 1, bytes: new Uint8Array(1) }]);
      await transition(tx, [
        { invoice: rows[0], to: { status: 'accepted' } },
        { invoice: rows[1], to: { status: 'rejected', error_code: '450' } },
      ]);
      await extendAction(
        tx,
        await insertAction(tx, { who: 'me', action: 'replay', selection: '{}', result: '0' }),
        '1',
        [2],
      );
      await pruneFlow(tx);
    });
    expect(await readFlow(ledger, 0, 1e13)).toMatchObject([
      { at_ms: 0, received: 3, accepted: 1, failed: 1, backlog_change: 1 },
    ]);
    expect(await readHistory(ledger, 2, 5)).toMatchObject([{ status: 'rejected', note: '450' }]);
    expect([...(await readNoted(ledger, [1, 2], ['450']))]).toEqual([2]);
    expect(idsOf(await withBodies(ledger, rows))).toEqual([2]);
    const [action] = await readActions(ledger, undefined, 5);
    expect(action).toMatchObject({ who: 'me', result: '1' });
    expect([await readActionsOn(ledger, 2, 5), await readActions(ledger, action.id, 5)]).toEqual([[action], []]);
  });
}
