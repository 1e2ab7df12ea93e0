import { readDueInputs, readMembers } from '@ksef-pipeline/ledger/archive/due';
import { readSegmentIdsOf } from '@ksef-pipeline/ledger/archive/prune';
import {
  readByDigest,
  readInvoices,
  readOriginals,
  readOwners,
  readWaiting,
  resolveReplaced,
} from '@ksef-pipeline/ledger/invoices/claims';
import { nextDueAtMs, readDue } from '@ksef-pipeline/ledger/invoices/held';
import { insertInvoices } from '@ksef-pipeline/ledger/invoices/insert';
import { oldestWaiting } from '@ksef-pipeline/ledger/invoices/owed';
import { summarizeQueues } from '@ksef-pipeline/ledger/invoices/queue';
import { findInvoiceIds } from '@ksef-pipeline/ledger/invoices/search';
import { transition } from '@ksef-pipeline/ledger/invoices/transition';
import { anyUnderWay, readViews } from '@ksef-pipeline/ledger/invoices/view';
import type { Ledger, Tx } from '@ksef-pipeline/ledger/ledger';
import { countUnsettled, readUnsettled, sealBatch, stillUnsettled } from '@ksef-pipeline/ledger/sessions';
import { sql } from 'kysely';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { BATCH, idsOf, invoice, OTHER_SELLER, QUEUE, range, SELLER } from '../../libs/ledger/test/rows.ts';
import { openAt, usePostgres } from './postgres/fixture.ts';
import { costsOf, EXPLAIN_SETTINGS } from './postgres/plans.ts';

const HISTORY = Number(process.env.POSTGRES_PLAN_ROWS ?? 60_000);
const BACKLOG = 20_000;
const CHUNK = 100;
const BATCH_SIZE = 1000;

const postgres = usePostgres({ ...EXPLAIN_SETTINGS, autovacuum: 'off', fsync: 'off' });
let ledger: Ledger;
let lastId = 0;

beforeAll(async () => {
  ledger = await openAt(postgres.url);
});
afterAll(() => ledger?.close());

/** Adds rows as `invoice` makes them, with these columns as SQL expressions of the id `n`. */
async function grow(count: number, columns: Record<string, string>) {
  const all = {
    ...{ id: 'n', account: "'default'", channel: "'kafka'", received_at_ms: 'n', hash: "'hash-' || n", kind: "'VAT'" },
    ...{ context: `'${SELLER}'`, seller_nip: `'${SELLER}'`, invoice_number: "'FV/' || n", issue_date: "'2027-01-04'" },
    ...{ client_ref: "'order-' || n", claim: "'VAT'", ref_claim: "'default'" },
    ...columns,
  };
  const rows = `select ${Object.values(all)} from generate_series(${lastId + 1}, ${lastId + count}) as n`;
  await ledger.write((tx) => sql.raw(`insert into invoices (${Object.keys(all)}) ${rows}`).execute(tx.db));
  lastId += count;
}

const growHistory = (count: number) =>
  grow(count, { status: "'accepted'", session_id: 'n / 1000', ksef_number: "'K-' || n", settled_at_ms: 'n' });

/** A queue, and every other kind of row that has an index of its own. */
async function growBacklog() {
  await grow(BACKLOG, { status: "'queued'", queue: `'${QUEUE}'` });
  await grow(BACKLOG / 4, { status: "'twin'", twin_of: 'n - 5000', claim: 'null' });
  await grow(BACKLOG / 4, { status: "'held'", waits_for: 'n - 10000', retry_at_ms: 'n', error_code: "'quota'" });
  await grow(BACKLOG / 4, { status: "'invalid'", input_digest: "'d' || n", unresolved: '1', settled_at_ms: 'n' });
}

async function recordChunk(tx: Tx) {
  const rows = range(lastId + 1, CHUNK).map((id) => invoice(id));
  lastId += CHUNK;
  await readOwners(tx, rows);
  await readOriginals(
    tx,
    rows.map((row) => ({ seller_nip: SELLER, invoice_number: `FV/${row.id}` })),
  );
  await readByDigest(
    tx,
    rows.map((row) => row.hash),
  );
  await insertInvoices(tx, rows);
  await resolveReplaced(tx, idsOf(rows));
}

async function sendBatch(tx: Tx) {
  await summarizeQueues(tx, SELLER, BATCH_SIZE);
  const sealed = await sealBatch(tx, BATCH, { invoices: BATCH_SIZE, bytes: 1e9 });
  const sessionId = sealed?.session.id ?? 0;
  const ids = idsOf(await readUnsettled(tx, sessionId)).slice(0, CHUNK);
  await countUnsettled(tx, sessionId);
  await stillUnsettled(tx, sessionId, ids);
  const moves = (await readInvoices(tx, ids)).map((row, index) => ({
    invoice: row,
    to: index % 2 ? ({ status: 'accepted', ksef_number: `K-${row.id}` } as const) : ({ status: 'rejected' } as const),
  }));
  await transition(tx, moves);
  await Promise.all([readWaiting(tx, ids), readViews(tx, ids), anyUnderWay(tx, ids)]);
  await Promise.all([readDue(tx, SELLER, tx.nowMs, CHUNK), nextDueAtMs(tx, SELLER)]);
}

/** What the archiver, the API and the operators ask while invoices flow. */
async function lookAround(tx: Tx) {
  const lookUps = [{ clientRef: 'order-7' }, { anyOf: { text: 'FV/7', id: 0 } }, { sessionId: 3 }, { ids: [7] }];
  const lists = [{}, { context: OTHER_SELLER }, { account: 'shop' }, { statuses: ['accepted'], maxId: 2000 }];
  for (const criteria of [...lookUps, ...lists]) await findInvoiceIds(tx, criteria, { order: 'desc', limit: CHUNK });
  await oldestWaiting(tx);
  await readSegmentIdsOf(tx, 3);
  await readMembers(tx, 3, 0, lastId, CHUNK);
  await readDueInputs(tx, 0, CHUNK);
}

/** On the way to KSeF a statement's cost must follow its own work. A look-up's may follow the backlog, not history. */
async function wastefulStatements() {
  const sending = await costsOf(() => ledger.write((tx) => recordChunk(tx).then(() => sendBatch(tx))));
  const looking = await costsOf(() => ledger.write(lookAround));
  expect([sending.length > 30, looking.length > 10]).toEqual([true, true]);
  const reads = (query: string) => query.trimStart().startsWith('select');
  return [
    ...sending.filter(({ query, rows, pages }) => rows > 3 * BATCH_SIZE || (reads(query) && pages > 30 * CHUNK)),
    ...looking.filter(({ rows, pages }) => rows > 1.5 * BACKLOG || pages > 5 * BATCH_SIZE),
  ];
}

const analyze = () => postgres.server.admin('analyze', postgres.url);

test('uses its indexes on a table that has never been analysed', async () => {
  await growHistory(BACKLOG / 4);
  await growBacklog();
  expect(await wastefulStatements()).toEqual([]);
});

test('uses them when the statistics know of a backlog', async () => {
  await analyze();
  expect(await wastefulStatements()).toEqual([]);
});

test('uses them when the statistics date from a quiet time before the backlog', async () => {
  await postgres.server.admin('truncate ksef_pipeline.invoices', postgres.url);
  await growHistory(HISTORY);
  await analyze();
  await growBacklog();
  expect(await wastefulStatements()).toEqual([]);
});

test('uses them on a long history with fresh statistics', async () => {
  await analyze();
  expect(await wastefulStatements()).toEqual([]);
});
