import { z } from 'zod';
import { path, type Route } from './api.ts';
import type { InvoicePage, InvoiceStatus, SessionStatus } from './ksef.ts';
import { UPO_BYTES_MAX } from './links.ts';
import { readMode } from './mode.ts';
import { hashedDocument, instantMs, json, orNull, reference, statusInfo } from './replies.ts';

const PAGE_BYTES_MAX = 16_000_000;
/** KSeF takes 3 MB by default, and more from those who ask for it. */
const INVOICE_BYTES_MAX = 32_000_000;

const count = orNull(z.int().min(0));
const text = orNull(z.string());

const session = z
  .object({
    status: statusInfo,
    invoiceCount: count,
    successfulInvoiceCount: count,
    failedInvoiceCount: count,
    upo: z.object({ pages: z.array(z.object({ referenceNumber: reference, downloadUrl: z.string() })) }).nullish(),
  })
  .transform(
    (it): SessionStatus => ({
      ...it.status,
      invoiceCount: it.invoiceCount,
      successfulCount: it.successfulInvoiceCount,
      failedCount: it.failedInvoiceCount,
      upoPages: it.upo?.pages.map((page) => ({ reference: page.referenceNumber, url: page.downloadUrl })) ?? [],
    }),
  );

const invoice = z
  .object({
    status: statusInfo.extend({
      extensions: z.object({ originalSessionReferenceNumber: text, originalKsefNumber: text }).nullish(),
    }),
    invoiceHash: z.string().min(1),
    ksefNumber: text,
    acquisitionDate: orNull(instantMs),
    invoicingMode: text,
  })
  .transform(
    ({ status: { extensions, ...status }, ...it }): InvoiceStatus => ({
      ...status,
      hash: it.invoiceHash,
      ksefNumber: it.ksefNumber || null,
      acceptedAtMs: it.acquisitionDate,
      mode: readMode(it.invoicingMode),
      originalSession: extensions?.originalSessionReferenceNumber || null,
      originalKsefNumber: extensions?.originalKsefNumber || null,
    }),
  );

const invoicePage = z
  .object({ continuationToken: text, invoices: z.array(invoice) })
  .transform((it): InvoicePage => ({ invoices: it.invoices, next: it.continuationToken || null }));

export function sessionStatus(sessionReference: string): Route<SessionStatus> {
  return { group: 'sessionMisc', method: 'GET', path: path`/sessions/${sessionReference}`, read: json(session) };
}

export function invoiceStatus(sessionReference: string, invoiceReference: string): Route<InvoiceStatus> {
  const route = path`/sessions/${sessionReference}/invoices/${invoiceReference}`;
  return { group: 'invoiceStatus', method: 'GET', path: route, read: json(invoice) };
}

export function sessionInvoices(query: {
  session: string;
  failedOnly: boolean;
  next: string | null;
}): Route<InvoicePage> {
  return {
    group: 'sessionInvoiceList',
    method: 'GET',
    path: `${path`/sessions/${query.session}/invoices`}${query.failedOnly ? '/failed' : ''}?pageSize=1000`,
    headers: query.next ? { 'x-continuation-token': query.next } : {},
    read: json(invoicePage),
    bytesMax: PAGE_BYTES_MAX,
  };
}

export function sessionUpo(sessionReference: string, pageReference: string): Route<Buffer> {
  return document('sessionMisc', path`/sessions/${sessionReference}/upo/${pageReference}`, UPO_BYTES_MAX);
}

export function invoiceUpo(sessionReference: string, ksefNumber: string): Route<Buffer> {
  return document('sessionMisc', path`/sessions/${sessionReference}/invoices/ksef/${ksefNumber}/upo`, UPO_BYTES_MAX);
}

export function downloadInvoice(ksefNumber: string): Route<Buffer> {
  return document('invoiceDownload', path`/invoices/ksef/${ksefNumber}`, INVOICE_BYTES_MAX);
}

function document(group: string, route: string, bytesMax: number): Route<Buffer> {
  return { group, method: 'GET', path: route, read: hashedDocument, bytesMax };
}
