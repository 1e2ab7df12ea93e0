import { readWaiting, resolveReplaced } from '@ksef-pipeline/ledger/invoices/claims';
import { isFinal } from '@ksef-pipeline/ledger/invoices/status';
import { type Current, type Move, repointTwins, transition } from '@ksef-pipeline/ledger/invoices/transition';
import type { Tx } from '@ksef-pipeline/ledger/ledger';
import type { InvoiceRow } from '@ksef-pipeline/ledger/schema';
import type { Core } from '../setup.ts';
import { decide, loadClaims, replacedBy } from './admission.ts';
import { Claims } from './claims.ts';

type Rules = Pick<Core, 'settings' | 'quota'>;

/** Makes the moves, and then decides about the invoices that waited for these to end. */
export async function conclude(rules: Rules, tx: Tx, moves: Move[]): Promise<void> {
  await transition(tx, moves);
  const ended = moves.filter(({ to }) => isFinal(to.status) || to.status === 'twin').map(({ invoice }) => invoice.id);
  await readmit(rules, tx, await readWaiting(tx, ended));
}

/** Decides afresh about stored invoices that are held or have failed, as if they had just arrived. */
export async function readmit(rules: Rules, tx: Tx, stored: InvoiceRow[], note?: string): Promise<void> {
  if (stored.length === 0) return;
  const before = new Map(stored.map((row) => [row.id, currentOf(row)]));
  // While they are judged they count as waiting, whatever they were.
  const invoices = stored.map((row): InvoiceRow => ({ ...row, status: 'held', settled_at_ms: null, unresolved: 0 }));
  const known = new Claims();
  for (const invoice of invoices) known.add(invoice);
  const claims = await loadClaims(tx, invoices, [], known);
  const quota = await rules.quota?.open(tx, invoices);

  const moves = new Map<number, Move>();
  const plan = (invoice: InvoiceRow, to: Move['to']): void => {
    const from = before.get(invoice.id) ?? currentOf(invoice);
    moves.set(invoice.id, { invoice: from, to, ...(note && !to.error_code ? { note } : {}) });
    claims.add(Object.assign(invoice, to));
  };
  for (const invoice of invoices) {
    if (moves.has(invoice.id)) continue;
    const { issuedNotBefore } = rules.settings;
    const { to, replaces } = decide(invoice, claims, { issuedNotBefore, quota }, tx.nowMs);
    for (const held of replaces) plan(held, replacedBy(held, invoice));
    plan(invoice, { ...to, session_id: null });
  }
  await quota?.store();

  // Claims are given up before they are taken, since the ledger allows each only one owner.
  const all = [...moves.values()];
  const claiming = all.filter(({ to }) => to.claim && to.status !== 'cancelled');
  const yielding = all.filter(({ to }) => !to.claim || to.status === 'cancelled');
  await transition(tx, yielding);
  await transition(tx, claiming);
  await repointTwins(tx, yielding);
  await resolveReplaced(
    tx,
    claiming.map(({ invoice }) => invoice.id),
  );
  const ended = yielding.filter(({ to }) => to.status !== 'held').map(({ invoice }) => invoice.id);
  await readmit(rules, tx, await readWaiting(tx, ended));
}

export function currentOf({ id, context, status }: InvoiceRow): Current {
  return { id, context, status };
}
