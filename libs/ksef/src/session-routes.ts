import { z } from 'zod';
import { path, type Route } from './api.ts';
import { sessionCipher, sha256 } from './encryption.ts';
import type { FormName, OnlineInvoice, OnlineSession, Package, SessionKey, UploadTarget } from './ksef.ts';
import { instantMs, json, noContent, reference } from './replies.ts';

type Opening<T> = Route<T> & { body: object };

const FORM_CODES: Record<FormName, object> = {
  'FA(3)': { systemCode: 'FA (3)', schemaVersion: '1-0E', value: 'FA' },
  'FA(2)': { systemCode: 'FA (2)', schemaVersion: '1-0E', value: 'FA' },
  'FA_RR(1)': { systemCode: 'FA_RR (1)', schemaVersion: '1-1E', value: 'FA_RR' },
};

const uploadTarget = z
  .object({
    ordinalNumber: z.int(),
    method: z.string(),
    url: z.string(),
    headers: z.record(z.string(), z.string().nullable()),
  })
  .transform(({ ordinalNumber, method, url, headers }): UploadTarget => {
    const present = Object.entries(headers).filter((header): header is [string, string] => header[1] !== null);
    return { ordinal: ordinalNumber, method, url, headers: Object.fromEntries(present) };
  });

const openedBatch = z.object({ referenceNumber: reference, partUploadRequests: z.array(uploadTarget) });
const openedOnline = z.object({ referenceNumber: reference, validUntil: instantMs });
const sentInvoice = z.object({ referenceNumber: reference }).transform((sent) => ({ reference: sent.referenceNumber }));

/** The uploads come back in the order of the parts, one for each. */
export function openBatch(batch: {
  form: FormName;
  offline: boolean;
  package: Package;
}): Opening<{ reference: string; uploads: UploadTarget[] }> {
  const { size, hash, compression, parts } = batch.package;
  const opened = openedBatch
    .transform(({ referenceNumber, partUploadRequests }) => ({
      reference: referenceNumber,
      uploads: parts.flatMap((part) => partUploadRequests.find((upload) => upload.ordinal === part.ordinal) ?? []),
    }))
    .refine(({ uploads }) => uploads.length === parts.length, { path: ['partUploadRequests'] });
  const batchFile = {
    fileSize: size,
    fileHash: hash,
    compressionType: compression === 'zip' ? 'Zip' : 'TarGz',
    fileParts: parts.map((part) => ({ ordinalNumber: part.ordinal, fileSize: part.size, fileHash: part.hash })),
  };
  const body = { formCode: FORM_CODES[batch.form], batchFile, offlineMode: batch.offline };
  return { group: 'batchSession', method: 'POST', path: '/sessions/batch', body, read: json(opened) };
}

export function openOnline(form: FormName, key: SessionKey): Opening<OnlineSession> {
  const opened = openedOnline.transform((it) => ({ reference: it.referenceNumber, validUntilMs: it.validUntil, key }));
  const body = { formCode: FORM_CODES[form] };
  return { group: 'onlineSession', method: 'POST', path: '/sessions/online', body, read: json(opened) };
}

export function sendOnline(session: OnlineSession, invoice: OnlineInvoice): Route<{ reference: string }> {
  const cipher = sessionCipher(session.key);
  const encrypted = Buffer.concat([cipher.update(invoice.bytes), cipher.final()]);
  return {
    group: 'invoiceSend',
    method: 'POST',
    path: path`/sessions/online/${session.reference}/invoices`,
    body: {
      invoiceHash: invoice.hash,
      invoiceSize: invoice.bytes.length,
      encryptedInvoiceHash: sha256(encrypted),
      encryptedInvoiceSize: encrypted.length,
      encryptedInvoiceContent: encrypted.toString('base64'),
      offlineMode: invoice.offline,
      hashOfCorrectedInvoice: invoice.correctsHash ?? undefined,
    },
    read: json(sentInvoice),
  };
}

export function close(kind: 'batch' | 'online', session: string): Route<void> {
  return {
    group: `${kind}SessionClose`,
    method: 'POST',
    path: path`/sessions/${kind}/${session}/close`,
    read: noContent(204),
  };
}
