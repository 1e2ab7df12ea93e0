import { encrypt, type SymmetricKey, sha256 } from '../cryptography.ts';
import type { StoredInvoice } from '../invoices/invoice.ts';
import { type Compression, pack } from '../packages/archive.ts';
import type { Status } from '../statuses.ts';
import { preciseTimestamp } from '../time.ts';
import type { World } from '../world.ts';
import { type Metadata, metadataOf } from './metadata.ts';
import type { Filters, QueryResult } from './query.ts';

interface ExportPart {
  encrypted: Buffer;
  description: { partSize: number; partHash: string; encryptedPartSize: number; encryptedPartHash: string };
}

export interface ExportPackage {
  extension: string;
  parts: ExportPart[];
  description: object;
}

export interface Export {
  context: string;
  status: Status;
  completedAtMs: number;
  package?: ExportPackage;
}

export interface ExportOrder {
  filters: Filters;
  onlyMetadata: boolean;
  compressionType: Compression;
}

/** An export of nothing has no parts. */
export function buildPackage(world: World, order: ExportOrder, result: QueryResult, key: SymmetricKey): ExportPackage {
  const { queryInvoicesMax, exportPartBytes } = world.settings;
  const invoices = result.invoices.slice(0, queryInvoicesMax);
  const metadata = invoices.map((invoice) => metadataOf(world.registry, invoice));
  const archive = invoices.length > 0 ? archiveOf(world, order, invoices, metadata) : Buffer.alloc(0);
  const parts = Array.from({ length: Math.ceil(archive.length / exportPartBytes) }, (_, index) =>
    partOf(archive.subarray(index * exportPartBytes, (index + 1) * exportPartBytes), key),
  );
  const isTruncated = result.invoices.length > invoices.length;
  const description = {
    invoiceCount: invoices.length,
    size: archive.length,
    isTruncated,
    ...(isTruncated && resumePoint(order.filters, metadata.at(-1))),
    permanentStorageHwmDate: result.highWaterMarkUs && preciseTimestamp(result.highWaterMarkUs),
  };
  return { extension: order.compressionType === 'Zip' ? 'zip' : 'tar.gz', parts, description };
}

function archiveOf({ registry }: World, order: ExportOrder, invoices: StoredInvoice[], metadata: Metadata[]): Buffer {
  const files = (order.onlyMetadata ? [] : invoices).map((invoice) => ({
    name: `${registry.numberOf(invoice)}.xml`,
    body: invoice.body as Buffer,
  }));
  const index = { name: '_metadata.json', body: Buffer.from(JSON.stringify({ invoices: metadata })) };
  return pack([...files, index], order.compressionType);
}

function partOf(plain: Buffer, key: SymmetricKey): ExportPart {
  const encrypted = encrypt(plain, key);
  const description = {
    partSize: plain.length,
    partHash: sha256(plain),
    encryptedPartSize: encrypted.length,
    encryptedPartHash: sha256(encrypted),
  };
  return { encrypted, description };
}

function resumePoint({ dateRange: { dateType } }: Filters, last: Metadata | undefined): object {
  if (dateType === 'Issue') return { lastIssueDate: last?.issueDate };
  if (dateType === 'Invoicing') return { lastInvoicingDate: last?.invoicingDate };
  return { lastPermanentStorageDate: last?.permanentStorageDate };
}
