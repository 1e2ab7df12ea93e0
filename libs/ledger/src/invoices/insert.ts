import { insertRows, listOf, slices } from '../bulk.ts';
import { touchContexts } from '../contexts.ts';
import { noteArrivals } from '../flow.ts';
import type { Sql, Tx } from '../ledger.ts';
import type { InvoiceRow, Schema } from '../schema.ts';
import { TallyChanges } from './tallies.ts';

export async function insertInvoices(tx: Tx, rows: InvoiceRow[]): Promise<void> {
  await insertRows(tx, 'invoices', rows);
  const { tallies, touched, urged } = effectsOf(rows);
  await tallies.store(tx);
  await noteArrivals(tx, rows);
  await touchContexts(tx, [...touched], 'touch');
  await touchContexts(tx, [...urged], 'urge');
}

function effectsOf(rows: InvoiceRow[]): { tallies: TallyChanges; touched: Set<string>; urged: Set<string> } {
  const effects = { tallies: new TallyChanges(), touched: new Set<string>(), urged: new Set<string>() };
  for (const row of rows) {
    effects.tallies.add(row.context, row.status, 1);
    if (row.status === 'queued') effects[row.urgent || row.corrects_hash ? 'urged' : 'touched'].add(row.context);
    if (row.retry_at_ms !== null) effects.urged.add(row.context);
  }
  return effects;
}

export async function insertRefusedInputs(tx: Tx, inputs: Schema['refused_inputs'][]): Promise<void> {
  for (const slice of slices(inputs, 100)) await tx.db.insertInto('refused_inputs').values(slice).execute();
}

export async function readRefusedInputs(from: Sql, ids: number[]): Promise<Schema['refused_inputs'][]> {
  if (ids.length === 0) return [];
  return from.db.selectFrom('refused_inputs').selectAll().where('invoice_id', 'in', listOf(from, ids)).execute();
}
