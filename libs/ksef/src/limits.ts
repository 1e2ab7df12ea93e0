import { z } from 'zod';
import type { CallResult } from './call.ts';
import type { Caller } from './caller.ts';
import { done } from './exchange.ts';
import type { Limits, RateLimit, SessionLimits } from './ksef.ts';
import { json } from './replies.ts';

const MEGABYTE = 1_000_000;
const NONE = Number.POSITIVE_INFINITY;
const SESSION: SessionLimits = { invoicesMax: 10_000, bytesMax: MEGABYTE, bytesMaxWithAttachment: 3 * MEGABYTE };

function rate(perSecond: number, perMinute: number, perHour: number): RateLimit {
  return { perSecond, perMinute, perHour };
}

/** Production's. They hold until KSeF has been asked, and for any group that its answer lacks. */
export const DEFAULT_LIMITS: Limits = {
  rates: {
    batchSession: rate(10, 20, 60),
    batchSessionClose: rate(20, 40, 120),
    onlineSession: rate(10, 30, 120),
    onlineSessionClose: rate(20, 60, 240),
    invoiceSend: rate(10, 30, 180),
    invoiceStatus: rate(30, 120, 1200),
    sessionList: rate(5, 10, 60),
    sessionInvoiceList: rate(10, 20, 200),
    sessionMisc: rate(10, 120, 1200),
    invoiceMetadata: rate(8, 16, 20),
    invoiceExport: rate(8, 16, 20),
    invoiceExportStatus: rate(10, 60, 600),
    invoiceDownload: rate(8, 16, 64),
    other: rate(10, 30, 120),
    anonymous: rate(60, NONE, NONE),
  },
  batch: SESSION,
  online: SESSION,
};

const limit = z
  .int()
  .min(-1)
  .transform((value) => (value === -1 ? NONE : value));

/** A field of any other shape is no group. */
const rateLimits = z
  .record(z.string(), z.object({ perSecond: limit, perMinute: limit, perHour: limit }).nullable().catch(null))
  .transform((groups) => Object.entries(groups).filter((group): group is [string, RateLimit] => group[1] !== null))
  .refine((groups) => groups.length > 0);

const sessionLimits = z
  .object({ maxInvoices: limit, maxInvoiceSizeInMB: limit, maxInvoiceWithAttachmentSizeInMB: limit })
  .transform((limits) => ({
    invoicesMax: limits.maxInvoices,
    bytesMax: limits.maxInvoiceSizeInMB * MEGABYTE,
    bytesMaxWithAttachment: limits.maxInvoiceWithAttachmentSizeInMB * MEGABYTE,
  }));

const contextLimits = z.object({ onlineSession: sessionLimits, batchSession: sessionLimits });

export async function fetchLimits({ call }: Caller): Promise<CallResult<Limits>> {
  const get = <T>(path: string, schema: z.ZodType<T>) =>
    call({ group: `other:${path}`, method: 'GET', path, read: json(schema) });
  const rates = await get('/rate-limits', rateLimits);
  if (rates.kind !== 'done') return rates;
  const sessions = await get('/limits/context', contextLimits);
  if (sessions.kind !== 'done') return sessions;
  return done({
    rates: { ...DEFAULT_LIMITS.rates, ...Object.fromEntries(rates.value) },
    batch: sessions.value.batchSession,
    online: sessions.value.onlineSession,
  });
}
