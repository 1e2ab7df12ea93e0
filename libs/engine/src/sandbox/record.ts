import { DAY_MS } from '@ksef-pipeline/ksef/time-units';
import { nextSandboxId, readRelated } from '@ksef-pipeline/ledger/accounts/sandbox';
import { insertRows } from '@ksef-pipeline/ledger/bulk';
import type { Tx } from '@ksef-pipeline/ledger/ledger';
import type { SandboxRow } from '@ksef-pipeline/ledger/migrations/002-accounts';
import type { InvoiceRow } from '@ksef-pipeline/ledger/schema';
import { type Account, sellerBar } from '../accounts/account.ts';
import type { Receipt } from '../accounts/desk.ts';
import type { Outcome } from '../outcome/outcome.ts';
import { floodWindows, openFlood } from '../quota/flood.ts';
import { openAllowance } from './allowance.ts';
import { MAGIC_BUYERS, SANDBOX_FLOOD } from './magic-buyers.ts';
import { failureOf, simulatedOutcome } from './verdict.ts';

export interface Inspected {
  invoice: InvoiceRow;
  body: Buffer;
}

const KEPT_MS = 7 * DAY_MS;
const WINDOWS = floodWindows(SANDBOX_FLOOD);

export async function recordInSandbox(tx: Tx, account: Account, inspected: Inspected[]): Promise<Receipt[]> {
  const invoices = inspected.map(({ invoice }) => invoice);
  const firstId = await nextSandboxId(tx);
  const known = await readRelated(tx, account.name, invoices);
  const flood = await openFlood(tx, 'test', invoices, ({ buyer_id }) =>
    buyer_id === MAGIC_BUYERS.flooded ? WINDOWS : [],
  );
  const allowance = await openAllowance(tx, account.name);
  const fresh: SandboxRow[] = [];
  const receipts = inspected.map(({ invoice, body }): Receipt => {
    const barred = sellerBar(account, invoice);
    if (barred) return { refusal: barred };
    const failure = failureOf(invoice, known);
    const status = failure?.status;
    const sameBytes = known.filter(
      (row) => row.hash === invoice.hash && (status ? row.status === status : !row.error_code),
    );
    const repeat = sameBytes.find((row) => row.client_ref === invoice.client_ref);
    if (repeat) return { outcome: JSON.parse(repeat.outcome) };
    const full = allowance.refusal();
    if (full) return { refusal: full };
    if (!failure && sameBytes.length === 0) {
      const refused = flood.refusal(invoice);
      if (refused) return { refusal: refused.error };
      flood.count(invoice);
    }
    const outcome = simulatedOutcome({ ...invoice, id: firstId + fresh.length }, failure, tx.nowMs);
    const row = sandboxRow(invoice, outcome, body, tx.nowMs);
    allowance.count(body.length);
    fresh.push(row);
    known.push(row);
    return { outcome };
  });
  await insertRows(tx, 'sandbox_invoices', fresh);
  await flood.store();
  await allowance.store();
  return receipts;
}

function sandboxRow({ account, kind }: InvoiceRow, outcome: Outcome, body: Buffer, nowMs: number): SandboxRow {
  const { status, client_ref, seller_nip, invoice_number, ksef_number, hash } = outcome;
  return {
    id: Number(outcome.id),
    account,
    status,
    client_ref,
    seller_nip,
    kind,
    invoice_number,
    ksef_number,
    hash,
    error_code: outcome.error?.code ?? null,
    outcome: JSON.stringify(outcome),
    body_base64: body.toString('base64'),
    expires_at_ms: nowMs + KEPT_MS,
  };
}
