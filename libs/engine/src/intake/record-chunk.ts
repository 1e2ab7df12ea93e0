import { groupBy, nextId, updateRows } from '@ksef-pipeline/ledger/bulk';
import { resolveReplaced } from '@ksef-pipeline/ledger/invoices/claims';
import { insertInvoices, insertRefusedInputs } from '@ksef-pipeline/ledger/invoices/insert';
import { errorColumns, errorOf, isFailure, isFinal, isNews } from '@ksef-pipeline/ledger/invoices/status';
import type { Change, Move } from '@ksef-pipeline/ledger/invoices/transition';
import type { Tx } from '@ksef-pipeline/ledger/ledger';
import { announceOutcomes } from '@ksef-pipeline/ledger/outbox';
import type { InvoiceRow, Schema } from '@ksef-pipeline/ledger/schema';
import { insertSegments } from '@ksef-pipeline/ledger/segments';
import { SELLER_NOT_ALLOWED } from '../accounts/account.ts';
import { stoppedContexts } from '../send/context-holds.ts';
import type { Core } from '../setup.ts';
import type { InspectedChunk } from '../tasks/inspect-chunk.ts';
import { type AdmissionRules, decide, loadClaims, type QuotaRefusal, replacedBy } from './admission.ts';
import { amend, asksMore } from './amend.ts';
import { type Claims, inputDigest } from './claims.ts';
import type { Input } from './input.ts';
import { conclude, currentOf } from './readmit.ts';

/** Only HTTP can be refused, and then nothing is stored; on other channels a quota holds the invoice. */
export type Admission =
  { result: 'new' | 'invalid' | 'repeat'; id: string } | { result: 'refused'; refusal: QuotaRefusal };

export interface Chunk {
  inputs: Input[];
  /** In the inputs' order; `segment_id` is an index into `segments` until they are stored. */
  rows: InvoiceRow[];
  segments: InspectedChunk['segments'];
}

interface Stamps {
  /** Lower ids were stored before this chunk. */
  firstId: number;
  nowMs: number;
}

interface Plan {
  admissions: Admission[];
  fresh: InvoiceRow[];
  /** Stored rows whose input came again. */
  repeated: InvoiceRow[];
  replaced: Move[];
  /** Inputs of known bytes that ask for more than their invoice has. */
  amendments: { id: number; input: InvoiceRow }[];
}

/** An input that its account may not send names no seller, so it can neither find nor replace that seller's invoices. */
const BARRED: Change = { status: 'invalid', context: '', seller_nip: null, certificate_url: null };

export async function recordChunk(core: Core, tx: Tx, chunk: Chunk): Promise<Admission[]> {
  const stamps = { firstId: await nextId(tx, 'invoices'), nowMs: tx.nowMs };
  stamp(core, chunk.rows, stamps);
  const digests = chunk.rows.map(inputDigest);
  const claims = await loadClaims(tx, chunk.rows, digests);
  const rules = { issuedNotBefore: core.settings.issuedNotBefore, quota: await core.quota?.open(tx, chunk.rows) };
  const { admissions, fresh, repeated, replaced, amendments } = planChunk(chunk.rows, digests, claims, rules, stamps);
  await rules.quota?.store();

  await conclude(core, tx, replaced);
  await storeSegments(tx, fresh, chunk.segments);
  await insertInvoices(
    tx,
    fresh.toSorted((a, b) => a.id - b.id),
  );
  await resolveReplaced(
    tx,
    fresh.filter((row) => row.claim !== null).map((row) => row.id),
  );
  await insertRefusedInputs(tx, refusedInputs(chunk, fresh));
  const checkedAgain = repeated.filter((row) => row.status === 'invalid');
  await updateRows(
    tx,
    'invoices',
    checkedAgain.map(({ id, error_code, error }) => ({ id, error_code, error })),
  );
  await announce(core, tx, [...fresh, ...repeated], claims);
  for (const { id, input } of amendments) await amend(core, tx, id, input);
  return admissions;
}

function stamp({ quota }: Core, rows: InvoiceRow[], { firstId, nowMs }: Stamps): void {
  for (const [index, row] of groupedBySeller(rows).entries()) {
    row.id = firstId + index;
    row.received_at_ms = nowMs;
    const bar = quota?.bar(row);
    if (bar) Object.assign(row, BARRED, errorColumns(bar));
  }
}

/**
 * A seller's rows get neighbouring ids, and so share the pages that its batch will rewrite. Rows that have a seller or a
 * context in common keep their order, and no row passes one whose seller is unknown or is not its context.
 */
function groupedBySeller(rows: InvoiceRow[]): InvoiceRow[] {
  let fixed = 0;
  const groups = groupBy(rows, (row) => (row.seller_nip === row.context ? `${fixed} ${row.context}` : ++fixed));
  return [...groups.values()].flat();
}

function planChunk(
  rows: InvoiceRow[],
  digests: string[],
  claims: Claims,
  rules: AdmissionRules,
  { firstId, nowMs }: Stamps,
): Plan {
  const plan: Plan = { admissions: [], fresh: [], repeated: [], replaced: [], amendments: [] };

  function admit(row: InvoiceRow, digest: string): Admission {
    const bar = row.error_code === SELLER_NOT_ALLOWED && row.channel === 'http' && errorOf(row);
    if (bar) return { result: 'refused', refusal: { error: bar, retryAtMs: null } };
    const earlier = claims.earlier(row, digest);
    if (earlier) {
      if (row.status === 'invalid') Object.assign(earlier, { error_code: row.error_code, error: row.error });
      if (earlier.id < firstId) plan.repeated.push(earlier);
      noteAmendment(row, earlier);
      return { result: 'repeat', id: String(earlier.id) };
    }
    if (row.status === 'invalid') {
      apply(row, { status: 'invalid', input_digest: digest });
    } else {
      const { to, replaces, refusal } = decide(row, claims, rules, nowMs);
      if (refusal && row.channel === 'http') return { result: 'refused', refusal };
      for (const held of replaces) {
        if (held.id < firstId) plan.replaced.push({ invoice: currentOf(held), to: replacedBy(held, row) });
        apply(held, replacedBy(held, row));
        claims.freeTwinsOf(held.id);
      }
      apply(row, to);
      if (row.status === 'twin') noteAmendment(row, row);
    }
    plan.fresh.push(row);
    return { result: row.status === 'invalid' ? 'invalid' : 'new', id: String(row.id) };
  }

  function noteAmendment(input: InvoiceRow, stored: InvoiceRow): void {
    const invoice = claims.invoiceOf(stored);
    if (asksMore(input, invoice)) plan.amendments.push({ id: invoice.id, input });
  }

  function apply(row: InvoiceRow, to: Change): void {
    Object.assign(row, to);
    if (isFinal(row.status)) row.settled_at_ms = nowMs;
    if (isFailure(row.status)) row.unresolved = 1;
    claims.add(row);
  }

  // Corrections come last, so that they see an original that stands after them in the same chunk.
  for (const corrections of [false, true]) {
    for (const [index, row] of rows.entries()) {
      if ((row.corrects_numbers !== null) === corrections) plan.admissions[index] = admit(row, digests[index] ?? '');
    }
  }
  return plan;
}

/** A segment that holds only repeats is dropped. */
async function storeSegments(tx: Tx, rows: InvoiceRow[], segments: Chunk['segments']): Promise<void> {
  const used = new Set(rows.map((row) => row.segment_id));
  const firstId = await nextId(tx, 'segments');
  const all = segments.map((segment, index) => ({ id: firstId + index, ...segment }));
  await insertSegments(
    tx,
    all.filter((_, index) => used.has(index)),
  );
  placeBodies(rows, firstId);
}

function placeBodies(rows: InvoiceRow[], firstSegmentId: number): void {
  for (const row of rows) if (row.segment_id !== null) row.segment_id += firstSegmentId;
}

/** An invalid Kafka record is kept as it came, for its dead letter. */
function refusedInputs({ inputs, rows }: Chunk, fresh: InvoiceRow[]): Schema['refused_inputs'][] {
  const refused = new Set(fresh.filter((row) => row.status === 'invalid' && row.channel === 'kafka'));
  if (refused.size === 0) return [];
  return rows.flatMap((row, index) => {
    const { value, headers = {}, oversizeBytes } = inputs[index] as Input;
    return refused.has(row) && !oversizeBytes ? { invoice_id: row.id, value, headers: JSON.stringify(headers) } : [];
  });
}

/** Every input hears of an outcome that is known already, a repeat too; the others hear when there is one. */
async function announce(core: Core, tx: Tx, inputs: InvoiceRow[], claims: Claims): Promise<void> {
  const queued = new Set(inputs.filter((row) => row.status === 'queued').map((row) => row.context));
  const stopped = await stoppedContexts(core, tx, [...queued]);
  const news = inputs.filter((input) => {
    const { status, error_code, certificate_url, context } = claims.invoiceOf(input);
    return isNews(status, error_code) || certificate_url !== null || (status === 'queued' && stopped.has(context));
  });
  await announceOutcomes(
    tx,
    news.map((input) => ({ id: input.id, final: isFinal(claims.invoiceOf(input).status) })),
  );
}
