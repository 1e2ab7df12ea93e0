import { normalizeContext } from '@ksef-pipeline/invoice/context-id';
import { warsawDayEndMs, warsawDayStartMs } from '@ksef-pipeline/invoice/warsaw-time';
import { DAY_MS, HOUR_MS } from '@ksef-pipeline/ksef/time-units';
import { z } from 'zod';
import { STATUSES } from '../outcome/outcome.ts';
import { dateSchema } from '../timing/date-schema.ts';

/** The request cannot be done as it stands. The message is fit to show. */
export class BadRequest extends Error {}

export const PAGE_SIZE_MAX = 1000;
const IDS_MAX = 10_000;
const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: HOUR_MS, d: DAY_MS };

const text = z
  .string()
  .min(1, 'must not be empty')
  .max(512, 'must be at most 512 characters')
  .refine((value) => !value.includes('\0'), 'must not hold a NUL');
const id = z.string().refine((value) => idOf(value) !== undefined, 'must be an id as the pipeline gave it');
const time = z.union(
  [dateSchema, z.iso.datetime({ offset: true }), z.string().regex(/^\d{1,6}[smhd]$/)],
  'must be a date, a time with its zone such as 2027-01-31T08:00:00Z, or an age such as 2h',
);

/** A query string gives a list as one text with commas. */
function listOf<T extends z.ZodType>(item: T, most: number) {
  return z.preprocess(
    (given) => (typeof given === 'string' ? given.split(',') : given),
    z.array(item).min(1).max(most),
  );
}

export const invoiceFilter = z
  .strictObject({
    ids: listOf(id, IDS_MAX).describe('Ids of invoices'),
    q: text.describe('An id, client_ref, invoice number or KSeF number, in full'),
    client_ref: text,
    invoice_number: text,
    ksef_number: text,
    status: listOf(z.enum(STATUSES, `must be one of ${STATUSES.join(', ')}`), STATUSES.length),
    error_code: text,
    unresolved: z
      .union([z.boolean(), z.stringbool()])
      .describe('Only failures that are neither replaced nor dismissed'),
    owed: z.union([z.boolean(), z.stringbool()]).describe('Only invoices that are waiting or unresolved'),
    seller: text.describe('The context, usually a NIP'),
    batch: text.describe("A batch's id, or KSeF's session reference"),
    account: text,
    since: time.describe('Received at or after this time, this day in Warsaw, or this long ago'),
    until: time.describe('Received before this time, by the end of this day in Warsaw, or this long ago'),
    issued_from: dateSchema,
    issued_to: dateSchema,
  })
  .partial();

/** All that are given must hold. */
export type InvoiceFilter = z.output<typeof invoiceFilter>;

export interface PageRequest {
  /** 50 unless given, and at most `PAGE_SIZE_MAX`. */
  limit?: number | undefined;
  /** The `next` of the page before. */
  cursor?: string | undefined;
}

/** Takes a query string's values, a JSON body or a command's options. */
export function parseFilter(given: unknown): InvoiceFilter {
  const { data, error } = invoiceFilter.safeParse(given);
  if (data) return data;
  throw new BadRequest(
    error.issues.map(({ path, message }) => `${String(path[0] ?? 'filter')}: ${message}`).join('; '),
  );
}

export function pageOf({ limit = 50, cursor }: PageRequest): { limit: number; lastId: number | undefined } {
  if (!Number.isInteger(limit) || limit < 1 || limit > PAGE_SIZE_MAX) {
    throw new BadRequest(`limit: must be a whole number from 1 to ${PAGE_SIZE_MAX}`);
  }
  const lastId = cursor === undefined ? undefined : idOf(cursor);
  if (cursor !== undefined && lastId === undefined) throw new BadRequest('cursor: must be the `next` of a page');
  return { limit, lastId };
}

/** For rows that were read with one more than the limit. */
export function cutPage<T>(rows: T[], limit: number, keyOf: (row: T) => number): { rows: T[]; next: string | null } {
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return { rows: rows.slice(0, limit), next: last === undefined ? null : String(keyOf(last)) };
}

export function idOf(text: string): number | undefined {
  return /^\d{1,16}$/.test(text) && Number.isSafeInteger(Number(text)) ? Number(text) : undefined;
}

export function contextOf(seller: string): string {
  return normalizeContext(seller)?.value ?? seller;
}

/** The instant that a filter's `since` or `until` stands for. */
export function timeMs(given: string, edge: 'since' | 'until', nowMs: number): number {
  const unitMs = UNIT_MS[given.at(-1) ?? ''];
  if (unitMs) return nowMs - Number.parseInt(given, 10) * unitMs;
  if (given.includes('T')) return Date.parse(given);
  return edge === 'since' ? warsawDayStartMs(given) : warsawDayEndMs(given);
}
