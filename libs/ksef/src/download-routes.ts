import { z } from 'zod';
import { path, type Route } from './api.ts';
import type {
  ExportPackage,
  ExportStatus,
  InvoiceMetadata,
  InvoiceQuery,
  MetadataPage,
  StartedExport,
} from './downloads.ts';
import type { SessionKey } from './ksef.ts';
import { readMode } from './mode.ts';
import { instantMs, json, orNull, reference, statusInfo } from './replies.ts';

const SUBJECT_TYPES = {
  seller: 'Subject1',
  buyer: 'Subject2',
  third_party: 'Subject3',
  authorized: 'SubjectAuthorized',
};
const DATE_TYPES = { stored: 'PermanentStorage', received: 'Invoicing', issued: 'Issue' };
const PAGE_BYTES_MAX = 16_000_000;

const text = orNull(z.string());
const time = orNull(instantMs);

export const invoiceMetadata = z
  .object({
    ksefNumber: z.string().regex(/^[\w-]{1,64}$/),
    invoiceHash: z.string(),
    invoiceNumber: z.string(),
    issueDate: z.string(),
    invoicingDate: instantMs,
    acquisitionDate: instantMs,
    permanentStorageDate: instantMs,
    seller: z.object({ nip: z.string(), name: text }),
    buyer: z.object({ identifier: z.object({ value: text }).nullish(), name: text }).nullish(),
    netAmount: z.number(),
    vatAmount: z.number(),
    grossAmount: z.number(),
    currency: z.string(),
    invoicingMode: text,
    formCode: z.object({ systemCode: z.string() }),
    invoiceType: z.string(),
    isSelfInvoicing: z.boolean(),
    hasAttachment: z.boolean(),
  })
  .transform(
    (it): InvoiceMetadata => ({
      ksefNumber: it.ksefNumber,
      hash: it.invoiceHash,
      invoiceNumber: it.invoiceNumber,
      issueDate: it.issueDate,
      receivedAtMs: it.invoicingDate,
      acceptedAtMs: it.acquisitionDate,
      storedAtMs: it.permanentStorageDate,
      sellerNip: it.seller.nip,
      sellerName: it.seller.name,
      buyerId: it.buyer?.identifier?.value ?? null,
      buyerName: it.buyer?.name ?? null,
      netAmount: it.netAmount,
      vatAmount: it.vatAmount,
      grossAmount: it.grossAmount,
      currency: it.currency,
      mode: readMode(it.invoicingMode),
      form: it.formCode.systemCode,
      invoiceType: it.invoiceType,
      isSelfInvoicing: it.isSelfInvoicing,
      hasAttachment: it.hasAttachment,
    }),
  );

const metadataPage = z
  .object({
    invoices: z.array(invoiceMetadata),
    hasMore: z.boolean(),
    isTruncated: z.boolean(),
    permanentStorageHwmDate: time,
  })
  .transform(
    ({ permanentStorageHwmDate, ...page }): MetadataPage => ({ ...page, highWaterMs: permanentStorageHwmDate }),
  );

const exportPart = z
  .object({
    ordinalNumber: z.int(),
    method: z.string(),
    url: z.string(),
    encryptedPartSize: z.int().min(1),
    encryptedPartHash: z.string(),
  })
  .transform((it) => ({
    ordinal: it.ordinalNumber,
    method: it.method,
    url: it.url,
    size: it.encryptedPartSize,
    hash: it.encryptedPartHash,
  }));

const exportPackage = z
  .object({
    invoiceCount: z.int().min(0),
    parts: z.array(exportPart),
    isTruncated: z.boolean(),
    lastIssueDate: time,
    lastInvoicingDate: time,
    lastPermanentStorageDate: time,
    permanentStorageHwmDate: time,
  })
  .transform(
    (it): ExportPackage => ({
      invoiceCount: it.invoiceCount,
      parts: it.parts.toSorted((a, b) => a.ordinal - b.ordinal),
      isTruncated: it.isTruncated,
      lastMs: it.lastPermanentStorageDate ?? it.lastInvoicingDate ?? it.lastIssueDate,
      highWaterMs: it.permanentStorageHwmDate,
    }),
  );

const status = z
  .object({ status: statusInfo, package: orNull(exportPackage) })
  .transform((it): ExportStatus => ({ ...it.status, package: it.package }));

export function queryMetadata(query: InvoiceQuery & { page: number }): Route<MetadataPage> {
  return {
    group: 'invoiceMetadata',
    method: 'POST',
    path: `/invoices/query/metadata?sortOrder=Asc&pageOffset=${query.page}&pageSize=250`,
    body: filters(query),
    read: json(metadataPage),
    bytesMax: PAGE_BYTES_MAX,
  };
}

export function startExport(
  query: InvoiceQuery & { metadataOnly: boolean },
  key: SessionKey,
): Route<StartedExport> & { body: object } {
  const { metadataOnly } = query;
  return {
    group: 'invoiceExport',
    method: 'POST',
    path: '/invoices/exports',
    // Unlike a zip, a tar.gz can be read as a stream.
    body: { filters: filters(query), onlyMetadata: metadataOnly, compressionType: 'TarGz' },
    read: json(
      z
        .object({ referenceNumber: reference })
        .transform((it) => ({ reference: it.referenceNumber, key, metadataOnly })),
    ),
  };
}

export function exportStatus(exportReference: string): Route<ExportStatus> {
  return {
    group: 'invoiceExportStatus',
    method: 'GET',
    path: path`/invoices/exports/${exportReference}`,
    read: json(status),
  };
}

function filters({ role, by, fromMs, toMs, ksefNumber }: InvoiceQuery): object {
  const dateRange = {
    dateType: DATE_TYPES[by],
    from: new Date(fromMs).toISOString(),
    to: toMs === null ? undefined : new Date(toMs).toISOString(),
    restrictToPermanentStorageHwmDate: by === 'stored' || undefined,
  };
  return { subjectType: SUBJECT_TYPES[role], dateRange, ksefNumber };
}
