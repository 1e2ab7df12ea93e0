import { sql } from 'kysely';
import { listOf } from '../bulk.ts';
import type { Sql } from '../ledger.ts';
import { DUPLICATE_CHECK, RIVAL_PENDING } from './status.ts';

export type InvoiceView = Awaited<ReturnType<ReturnType<typeof selectViews>['execute']>>[number];

/** `input` is the row that was asked for, and `invoice` the one that holds its state: the same, but for a twin. */
function joined({ db }: Sql) {
  return db
    .selectFrom('invoices as input')
    .innerJoin('invoices as invoice', (join) => join.on('invoice.id', '=', sql`coalesce(input.twin_of, input.id)`))
    .leftJoin('sessions', 'sessions.id', 'invoice.session_id')
    .leftJoin('contexts', 'contexts.context', 'invoice.context');
}

/** All that an outcome is made of. */
function selectViews(from: Sql) {
  return joined(from).select([
    'input.id',
    'input.account',
    'input.channel',
    'input.client_ref',
    'input.source',
    'input.input_key',
    'invoice.status',
    'invoice.context',
    'invoice.seller_nip',
    'invoice.invoice_number',
    'invoice.issue_date',
    'invoice.hash',
    'invoice.queue',
    'invoice.certificate_url',
    'invoice.ksef_number',
    'invoice.accepted_at_ms',
    'invoice.invoicing_mode',
    'invoice.error_code',
    'invoice.error',
    'invoice.unresolved',
    'sessions.lane',
    'sessions.hold as session_hold',
    'contexts.hold as context_hold',
    'contexts.paused',
    sql<string | null>`coalesce(invoice.original_session, sessions.reference)`.as('session_reference'),
  ]);
}

export async function readViews(from: Sql, ids: number[]): Promise<InvoiceView[]> {
  if (ids.length === 0) return [];
  return selectViews(from).where('input.id', 'in', listOf(from, ids)).execute();
}

/** Whether any of these will move on with no help from a person. */
export async function anyUnderWay(from: Sql, ids: number[]): Promise<boolean> {
  const moving = (invoice: string, session: string, context: string) =>
    sql.raw(`(${invoice}.status = 'queued' and ${context}.hold is null and ${context}.paused = 0
      or ${invoice}.status = 'sending' and ${session}.hold is null and ${context}.hold is null
      or ${invoice}.error_code = '${DUPLICATE_CHECK}' and ${context}.hold is null)`);
  const row = await joined(from)
    .leftJoin('invoices as rival', 'rival.id', 'invoice.waits_for')
    .leftJoin('sessions as rival_session', 'rival_session.id', 'rival.session_id')
    .leftJoin('contexts as rival_context', 'rival_context.context', 'rival.context')
    .select('input.id')
    .where('input.id', 'in', listOf(from, ids))
    // Spares those that have ended the joins.
    .where(sql<boolean>`input.settled_at_ms + 0 is null`)
    .where(
      sql<boolean>`(${moving('invoice', 'sessions', 'contexts')}
        or invoice.error_code = ${RIVAL_PENDING} and ${moving('rival', 'rival_session', 'rival_context')})`,
    )
    .limit(1)
    .executeTakeFirst();
  return row !== undefined;
}

export async function invalidAmong(from: Sql, ids: number[]): Promise<number[]> {
  if (ids.length === 0) return [];
  const among = from.db.selectFrom('invoices').select('id').where('id', 'in', listOf(from, ids));
  return (await among.where('status', '=', 'invalid').execute()).map((row) => row.id);
}
