import { markInputs } from '@ksef-pipeline/ledger/archive/due';
import { whichInvoicesExist } from '@ksef-pipeline/ledger/archive/restore';
import { nextId } from '@ksef-pipeline/ledger/bulk';
import { readOwners, resolveReplaced } from '@ksef-pipeline/ledger/invoices/claims';
import { insertInvoices } from '@ksef-pipeline/ledger/invoices/insert';
import { isFinal } from '@ksef-pipeline/ledger/invoices/status';
import type { Tx } from '@ksef-pipeline/ledger/ledger';
import type { InvoiceRow } from '@ksef-pipeline/ledger/schema';
import { encodeSegment } from '@ksef-pipeline/ledger/segment-codec';
import { insertSegments } from '@ksef-pipeline/ledger/segments';
import { loadClaims } from '../intake/admission.ts';
import { type Claims, inputDigest } from '../intake/claims.ts';
import { isDuplicateHold } from '../settle/duplicates.ts';
import type { Entry } from './format.ts';
import { rowOf } from './manifest.ts';
import type { ArchiveFile } from './read-file.ts';

/** What a twin has of its own is only how it came. */
const AS_TWIN = {
  status: 'twin',
  claim: null,
  session_id: null,
  ksef_number: null,
  accepted_at_ms: null,
  invoicing_mode: null,
  original_session: null,
  error_code: null,
  error: null,
  settled_at_ms: null,
  unresolved: 0,
} as const;

/** Stores those of the entries that the ledger lacks, with their claims. No outcome is announced again. */
export async function restoreRows(tx: Tx, file: ArchiveFile, entries: Entry[]): Promise<void> {
  const known = await whichInvoicesExist(
    tx,
    entries.map(({ id }) => Number(id)),
  );
  const wanted = entries.filter(({ id }) => !known.has(Number(id)));
  const candidates = wanted.map((entry) => rowOf(entry, file.contents));
  const claims = await loadClaims(tx, candidates, []);
  const rows = candidates.filter((row) => takeClaims(row, claims, tx.nowMs));
  const bodyOf = new Map(wanted.map((entry) => [Number(entry.id), file.files.get(entry.file ?? '')]));
  await keepBodies(tx, rows, bodyOf);
  await insertInvoices(tx, rows);
  if (file.contents.session === null) await markInputs(tx, rows.map(idOf), 1);
  // A failure that was mended after its session was archived still shows there as unresolved.
  const failed = rows.filter((row) => row.unresolved);
  await resolveReplaced(tx, (await readOwners(tx, failed)).map(idOf));
}

/**
 * Gives the row what it owned, as far as that is still free: two ledgers may have written to one archive.
 * False for a twin whose invoice the archive lacks, since nothing was registered that it could guard.
 */
function takeClaims(row: InvoiceRow, claims: Claims, nowMs: number): boolean {
  const owner = claims.bytesOwner(row);
  if (!owner && row.status === 'twin') return false;
  const { status } = owner ?? row;
  const isLive = status === 'accepted' || !isFinal(status);
  if (isLive && row.client_ref !== null && !claims.refOwner(row)) row.ref_claim = row.account;
  if (owner) Object.assign(row, AS_TWIN, { twin_of: owner.id, input_digest: inputDigest(row) });
  else if (claims.numberOwner(row)) row.claim = row.hash;
  if (isDuplicateHold(row)) row.retry_at_ms = nowMs;
  claims.add(row);
  return true;
}

/** An invoice that was not accepted may yet be sent again, and senders read only the ledger. */
async function keepBodies(tx: Tx, rows: InvoiceRow[], bodyOf: Map<number, Buffer | undefined>): Promise<void> {
  const kept = rows.filter((row) => row.status !== 'accepted' && row.status !== 'twin' && bodyOf.get(row.id));
  if (kept.length === 0) return;
  const id = await nextId(tx, 'segments');
  let raw_size = 0;
  for (const row of kept) {
    Object.assign(row, { segment_id: id, body_offset: raw_size });
    raw_size += row.body_size;
  }
  const bytes = encodeSegment(Buffer.concat(kept.map((row) => bodyOf.get(row.id) as Buffer)));
  await insertSegments(tx, [{ id, raw_size, bytes }]);
}

function idOf({ id }: InvoiceRow): number {
  return id;
}
