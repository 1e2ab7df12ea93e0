import { hash } from 'node:crypto';
import { newRow } from '@ksef-pipeline/engine/intake/new-row';
import { sampleNip } from '@ksef-pipeline/invoice/samples';
import { warsawDate } from '@ksef-pipeline/invoice/warsaw-time';
import { updateContexts } from '@ksef-pipeline/ledger/contexts';
import { insertInvoices } from '@ksef-pipeline/ledger/invoices/insert';
import { errorColumns } from '@ksef-pipeline/ledger/invoices/status';
import type { InvoiceRow, SessionRow } from '@ksef-pipeline/ledger/schema';
import { insertSession } from '@ksef-pipeline/ledger/sessions';
import { openSqliteLedger } from '@ksef-pipeline/ledger/sqlite';

export const SELLERS = Array.from({ length: 20 }, (_, index) => sampleNip(index + 1));
/** Has only the oldest invoices, which are paused: the furthest that a search from the newest has to look. */
export const DORMANT_SELLER = sampleNip(99);

const SPAN_MS = 7 * 86_400_000;
const SESSIONS = 1000;

/** A week of invoices, written as rows without bodies: 90% accepted, 2% failed, and the last 8% still on their way. */
export async function fillLedger(path: string, count: number): Promise<void> {
  let nowMs = Date.now() - SPAN_MS;
  const clock = { nowMs: () => nowMs, sleep: () => new Promise<void>(() => {}) };
  const ledger = await openSqliteLedger({ path, environment: 'simulator', clock });
  const size = Math.ceil(count / SESSIONS);
  for (let turn = 0; turn < SESSIONS; turn++, nowMs += SPAN_MS / SESSIONS) {
    const context = turn === 0 ? DORMANT_SELLER : (SELLERS[turn % SELLERS.length] as string);
    const stage = turn === 0 || turn >= 0.94 * SESSIONS ? 'queued' : turn >= 0.92 * SESSIONS ? 'sending' : 'settled';
    await ledger.write(async (tx) => {
      const ended =
        stage === 'settled' ? ({ state: 'settled', ended_at_ms: nowMs } as const) : ({ state: 'processing' } as const);
      const batch = {
        context,
        lane: 'batch',
        form: 'FA(3)',
        offline: 0,
        reference: `S-${turn}`,
        invoice_count: size,
      } as const;
      const session = stage === 'queued' ? undefined : await insertSession(tx, { ...batch, ...ended });
      const rows = Array.from({ length: size }, (_, index) => {
        const row = queuedRow(turn * size + index, context, nowMs);
        return Object.assign(row, { id: nowMs * 1000 + index }, session && sentIn(session, turn * size + index));
      });
      await insertInvoices(tx, rows);
    });
  }
  await ledger.write((tx) => updateContexts(tx, [DORMANT_SELLER], { paused: 1 }));
  await ledger.close();
}

function queuedRow(number: number, context: string, nowMs: number): InvoiceRow {
  const facts = {
    form: 'FA(3)',
    sellerNip: context,
    kind: 'VAT',
    number: `FV/${number}`,
    issueDate: warsawDate(nowMs),
  } as const;
  const found = {
    facts,
    fields: { clientRef: `order-${number}` },
    error: null,
    context,
    segment: 0,
    offset: 0,
    size: 3400,
  };
  const account = context === DORMANT_SELLER ? 'dormant' : 'default';
  const input = { value: new Uint8Array(), format: 'json', source: `invoices.issued/0/${number}` } as const;
  const row = newRow(
    input,
    { account, channel: 'kafka' },
    { ...found, hash: hash('sha256', String(number), 'base64') },
  );
  return Object.assign(row, { received_at_ms: nowMs, claim: 'VAT', ref_claim: account, queue: 'FA(3)' });
}

function sentIn({ id, context, ended_at_ms }: SessionRow, number: number): Partial<InvoiceRow> {
  const sent = { queue: null, session_id: id, settled_at_ms: ended_at_ms };
  if (ended_at_ms === null) return { ...sent, status: 'sending' };
  if (number % 50 > 0)
    return { ...sent, status: 'accepted', ksef_number: `${context}-${number}`, accepted_at_ms: ended_at_ms };
  const error = errorColumns({ code: number % 200 ? '450' : '410', message: 'KSeF refused it.', details: null });
  return { ...sent, status: 'rejected', unresolved: 1, ...error };
}
