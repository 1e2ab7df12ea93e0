import { errorColumns } from '@ksef-pipeline/ledger/invoices/status';
import type { InvoiceRow } from '@ksef-pipeline/ledger/schema';
import type { InspectedInput } from '../tasks/inspect-chunk.ts';
import type { Input, IntakeOptions } from './input.ts';

/** An inspected input as a row that awaits its id, its segment and the decision on it. */
export function newRow(input: Input, options: IntakeOptions, inspected: InspectedInput): InvoiceRow {
  const { fields, facts, error } = inspected;
  const columns = error && errorColumns(error);
  return {
    id: 0,
    status: error ? 'invalid' : 'queued',
    twin_of: null,
    account: options.account,
    channel: options.channel,
    client_ref: fields.clientRef ?? null,
    source: input.source,
    input_key: input.key ?? null,
    input_digest: null,
    received_at_ms: 0,
    context: inspected.context,
    hash: inspected.hash,
    form: facts.form ?? null,
    seller_nip: facts.sellerNip ?? null,
    buyer_id: facts.buyerId ?? null,
    kind: facts.kind ?? null,
    invoice_number: facts.number ?? null,
    issue_date: facts.issueDate ?? null,
    has_attachment: facts.hasAttachment ? 1 : 0,
    corrects_numbers: facts.correctsUnreferenced?.length ? JSON.stringify(facts.correctsUnreferenced) : null,
    corrects_hash: fields.correctsHash ?? null,
    urgent: fields.urgent ? 1 : 0,
    // What is corrected was an offline invoice, and KSeF wants its correction marked so too.
    offline: fields.offline || fields.correctsHash ? 1 : 0,
    offline_fallback: fields.offlineFallback ? 1 : 0,
    certificate_url: null,
    segment_id: inspected.segment,
    body_offset: inspected.offset,
    body_size: inspected.size,
    claim: null,
    ref_claim: null,
    queue: null,
    session_id: null,
    attempts: 0,
    waits_for: null,
    retry_at_ms: null,
    ksef_number: null,
    accepted_at_ms: null,
    invoicing_mode: null,
    original_session: null,
    error_code: columns?.error_code ?? null,
    error: columns?.error ?? null,
    settled_at_ms: null,
    unresolved: 0,
  };
}
