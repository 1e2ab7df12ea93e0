import type { ArchivedRow, EndedSession } from '@ksef-pipeline/ledger/archive/due';
import type { FileRecord } from '@ksef-pipeline/ledger/archive/files';
import { errorColumns, errorOf } from '@ksef-pipeline/ledger/invoices/status';
import type { InvoiceRow } from '@ksef-pipeline/ledger/schema';
import { isoTime } from '../timing/iso-time.ts';
import type { Contents, Entry } from './format.ts';

export const MANIFEST = 'manifest.jsonl';
export const CONTENTS = 'contents.json';

export function entryOf(row: ArchivedRow, file: string | undefined): Entry {
  return {
    id: String(row.id),
    file,
    size: row.body_size,
    hash: row.hash,
    status: row.status as Entry['status'],
    ksef_number: row.ksef_number ?? undefined,
    accepted_at: row.accepted_at_ms === null ? undefined : isoTime(row.accepted_at_ms),
    invoicing_mode: row.invoicing_mode ?? undefined,
    original_session: row.original_session ?? undefined,
    error: errorOf(row) ?? undefined,
    unresolved: markOf(row.unresolved),
    twin_of: row.twin_of?.toString(),
    number_is_free: (row.claim !== row.kind && row.status !== 'twin') || undefined,
    seller_nip: row.seller_nip ?? undefined,
    invoice_number: row.invoice_number ?? undefined,
    kind: row.kind ?? undefined,
    form: row.form ?? undefined,
    issue_date: row.issue_date ?? undefined,
    buyer_id: row.buyer_id ?? undefined,
    has_attachment: markOf(row.has_attachment),
    corrects_numbers: row.corrects_numbers === null ? undefined : JSON.parse(row.corrects_numbers),
    corrects_hash: row.corrects_hash ?? undefined,
    urgent: markOf(row.urgent),
    offline: markOf(row.offline),
    certificate_url: row.certificate_url ?? undefined,
    client_ref: row.client_ref ?? undefined,
    account: row.account,
    channel: row.channel,
    source: row.source ?? undefined,
    input_key: row.input_key ?? undefined,
    received_at: isoTime(row.received_at_ms),
    settled_at: row.settled_at_ms === null ? undefined : isoTime(row.settled_at_ms),
  };
}

function markOf(flag: 0 | 1): true | undefined {
  return flag === 1 || undefined;
}

/** The row that an entry was made from, less its hold on the `client_ref` and the place of its body. */
export function rowOf(entry: Entry, { context, session }: Contents): InvoiceRow {
  return {
    id: Number(entry.id),
    status: entry.status,
    twin_of: null,
    account: entry.account,
    channel: entry.channel,
    client_ref: entry.client_ref ?? null,
    source: entry.source ?? null,
    input_key: entry.input_key ?? null,
    input_digest: null,
    received_at_ms: Date.parse(entry.received_at),
    context,
    hash: entry.hash,
    form: entry.form ?? null,
    seller_nip: entry.seller_nip ?? null,
    buyer_id: entry.buyer_id ?? null,
    kind: entry.kind ?? null,
    invoice_number: entry.invoice_number ?? null,
    issue_date: entry.issue_date ?? null,
    has_attachment: entry.has_attachment ? 1 : 0,
    corrects_numbers: entry.corrects_numbers ? JSON.stringify(entry.corrects_numbers) : null,
    corrects_hash: entry.corrects_hash ?? null,
    urgent: entry.urgent ? 1 : 0,
    offline: entry.offline ? 1 : 0,
    offline_fallback: 0,
    certificate_url: entry.certificate_url ?? null,
    segment_id: null,
    body_offset: 0,
    body_size: entry.size,
    claim: entry.number_is_free ? entry.hash : (entry.kind ?? entry.hash),
    ref_claim: null,
    queue: null,
    session_id: session?.id ?? null,
    attempts: 0,
    waits_for: null,
    retry_at_ms: null,
    ksef_number: entry.ksef_number ?? null,
    accepted_at_ms: entry.accepted_at ? Date.parse(entry.accepted_at) : null,
    invoicing_mode: entry.invoicing_mode ?? null,
    original_session: entry.original_session ?? null,
    ...(entry.error ? errorColumns(entry.error) : { error_code: null, error: null }),
    settled_at_ms: entry.settled_at ? Date.parse(entry.settled_at) : null,
    unresolved: entry.unresolved ? 1 : 0,
  };
}

export function sessionFacts(session: EndedSession): Contents['session'] {
  const { id, reference, lane, form, offline, seal_reason, ksef_status, failure } = session;
  const { invoice_count, raw_bytes, package_bytes, part_count } = session;
  const { sealed_at_ms, opened_at_ms, closing_at_ms, closed_at_ms, ended_at_ms } = session;
  return {
    ...{ id, reference, lane, form, offline, seal_reason, ksef_status, failure },
    state: session.state === 'settled' ? 'settled' : 'abandoned',
    ...{ invoice_count, raw_bytes, package_bytes, part_count },
    ...{ sealed_at_ms, opened_at_ms, closing_at_ms, closed_at_ms, ended_at_ms },
  };
}

/** What the ledger keeps of a file, to find one invoice or UPO in it. */
export function recordOf(
  file: Pick<FileRecord['file'], 'key' | 'day' | 'size' | 'bodies'>,
  contents: Contents,
): FileRecord {
  const { key, day, size, bodies } = file;
  const { context, session, blocks, upos } = contents;
  return {
    file: { key, context, day, session_id: session?.id ?? null, size, bodies, blocks: JSON.stringify(blocks) },
    upos: upos.map(({ reference, page, offset, size }) => {
      return { session_reference: reference, page, key, byte_offset: offset, size };
    }),
  };
}
