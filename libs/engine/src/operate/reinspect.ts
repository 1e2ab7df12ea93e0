import { nextId, updateRows } from '@ksef-pipeline/ledger/bulk';
import { withBodies } from '@ksef-pipeline/ledger/invoices/history';
import { readRefusedInputs } from '@ksef-pipeline/ledger/invoices/insert';
import { errorColumns } from '@ksef-pipeline/ledger/invoices/status';
import { TallyChanges } from '@ksef-pipeline/ledger/invoices/tallies';
import type { Tx } from '@ksef-pipeline/ledger/ledger';
import type { InvoiceRow } from '@ksef-pipeline/ledger/schema';
import { insertSegments, readBodies } from '@ksef-pipeline/ledger/segments';
import type { Input } from '../intake/input.ts';
import { inspectFetching } from '../intake/inspect-fetching.ts';
import { newRow } from '../intake/new-row.ts';
import { certificateLink } from '../online/offline.ts';
import type { Core } from '../setup.ts';
import type { Segment } from '../tasks/chunk-bodies.ts';
import { currentRules } from './current-rules.ts';
import type { Skips } from './skips.ts';

type Asked = { invoice: InvoiceRow; input: Input };

/** By id, what each invalid invoice would be if it arrived now. A valid one comes with the segment of its body. */
export type Reinspection = Map<number, { row: InvoiceRow; segment: Segment | undefined }>;

/** The columns that an inspection decides. */
const FOUND = [
  ...(['client_ref', 'context', 'hash', 'form', 'seller_nip', 'buyer_id', 'kind', 'invoice_number'] as const),
  ...(['issue_date', 'has_attachment', 'corrects_numbers', 'corrects_hash', 'urgent', 'offline'] as const),
  ...(['certificate_url', 'body_offset', 'body_size'] as const),
];

export async function reinspect(core: Core, invalid: InvoiceRow[]): Promise<Reinspection> {
  const found: Reinspection = new Map();
  if (invalid.length === 0) return found;
  const rules = await currentRules(core);
  for await (const bodies of readBodies(core.ledger, await withBodies(core.ledger, invalid))) {
    const asked = await inputsOf(core, bodies);
    const inputs = asked.map(({ input }) => input);
    const accountOf = (index: number): string => (asked[index] as Asked).invoice.account;
    const inspected = await inspectFetching(core, { inputs, rules, keepBodies: true }, { urgent: false, accountOf });
    for (const [index, result] of inspected.inputs.entries()) {
      const { invoice, input } = asked[index] as Asked;
      const row = newRow(input, invoice, result);
      const barred = core.quota?.bar(row);
      if (barred) Object.assign(row, errorColumns(barred));
      row.certificate_url = row.offline ? ((await certificateLink(core, row)) ?? invoice.certificate_url) : null;
      found.set(invoice.id, { row, segment: row.error_code ? undefined : inspected.segments[result.segment] });
    }
  }
  return found;
}

/** Brings the errors of those still invalid up to date, and gives the others, ready to be admitted. */
export async function storeReinspected(
  tx: Tx,
  invalid: InvoiceRow[],
  found: Reinspection,
  skips: Skips,
): Promise<InvoiceRow[]> {
  const firstSegmentId = await nextId(tx, 'segments');
  const segmentIds = new Map<Segment, number>();
  const tallies = new TallyChanges();
  const changes: (Partial<InvoiceRow> & { id: number })[] = [];
  const mended: InvoiceRow[] = [];
  for (const invoice of skips.sift(invalid, ({ id }) => (found.has(id) ? undefined : 'bad_event'))) {
    const { row, segment } = found.get(invoice.id) as { row: InvoiceRow; segment: Segment | undefined };
    if (!segment) {
      changes.push({ id: invoice.id, error_code: row.error_code, error: row.error });
      continue;
    }
    const segment_id = segmentIds.get(segment) ?? firstSegmentId + segmentIds.size;
    segmentIds.set(segment, segment_id);
    const change = { id: invoice.id, segment_id, ...Object.fromEntries(FOUND.map((name) => [name, row[name]])) };
    changes.push(change);
    mended.push({ ...invoice, ...change });
    tallies.add(invoice.context, 'invalid', -1);
    tallies.add(row.context, 'invalid', 1);
  }
  await insertSegments(
    tx,
    [...segmentIds].map(([segment, id]) => ({ id, ...segment })),
  );
  await updateRows(tx, 'invoices', changes);
  await tallies.store(tx);
  return mended;
}

/**
 * The record as it arrived, where that was kept, or else its invoice and fields. An unreadable event needs the former:
 * without its bad header it could pass, and wrongly.
 */
async function inputsOf({ ledger }: Core, bodies: { invoice: InvoiceRow; bytes: Uint8Array }[]): Promise<Asked[]> {
  const ids = bodies.map(({ invoice }) => invoice.id);
  const kept = new Map((await readRefusedInputs(ledger, ids)).map((row) => [row.invoice_id, row]));
  return bodies.flatMap(({ invoice, bytes }): Asked[] => {
    const { source } = invoice;
    const whole = kept.get(invoice.id);
    if (whole)
      return [{ invoice, input: { value: whole.value, format: 'any', headers: JSON.parse(whole.headers), source } }];
    if (invoice.error_code === 'bad_event') return [];
    return [{ invoice, input: { value: bytes, format: 'xml', headers: headersOf(invoice), source } }];
  });
}

function headersOf(invoice: InvoiceRow): Record<string, string> {
  return {
    'ksef-client-ref': invoice.client_ref ?? '',
    'ksef-urgent': String(invoice.urgent),
    'ksef-offline': String(invoice.offline),
    // A context that is merely the seller's NIP may have been a guess from a document that could not be read.
    'ksef-context': invoice.context === invoice.seller_nip ? '' : invoice.context,
    'ksef-corrects-hash': invoice.corrects_hash ?? '',
  };
}
