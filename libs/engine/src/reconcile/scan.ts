import type { InvoiceMetadata, Role } from '@ksef-pipeline/ksef/downloads';
import { slices } from '@ksef-pipeline/ledger/bulk';
import { readExport } from '../sync/export.ts';
import { startsWithExport } from '../sync/method.ts';
import type { Reader } from '../sync/reader.ts';
import { readShare } from '../sync/share.ts';
import { queryFrom, readFirstPage, type Stretch } from '../sync/stretch.ts';

const SLICE_INVOICES = 500;

/**
 * Shows `visit` each invoice that KSeF stored in the range, once. Resolves with the time up to which that is complete:
 * the range's end, or the high-water mark.
 */
export async function scanMetadata(
  reader: Reader,
  role: Role,
  range: { fromMs: number; untilMs: number },
  visit: (invoices: InvoiceMetadata[]) => Promise<void>,
): Promise<number> {
  let last: Stretch = { invoices: [], throughMs: range.fromMs, next: 'range' };
  while (last.next !== 'none' && last.throughMs < range.untilMs) {
    const query = queryFrom(role, last.throughMs, reader.core.clock.nowMs(), range.untilMs);
    const metadata = await readShare(reader, 'invoiceMetadata');
    const exports = await readShare(reader, 'invoiceExport');
    let stretch = startsWithExport(last.next === 'rest', { metadata, exports })
      ? undefined
      : await readFirstPage(reader, query);
    if (!stretch || stretch.next === 'rest') stretch = await readExport(reader, { ...query, metadataOnly: true });

    const repeated = new Set(last.invoices.map((invoice) => invoice.ksefNumber));
    const fresh = stretch.invoices.filter((invoice) => !repeated.has(invoice.ksefNumber));
    for (const slice of slices(fresh, SLICE_INVOICES)) await visit(slice);
    const { throughMs } = stretch;
    last = { ...stretch, invoices: stretch.invoices.filter((invoice) => invoice.storedAtMs >= throughMs) };
  }
  return Math.min(last.throughMs, range.untilMs);
}
