import type { InvoiceMetadata, InvoiceQuery, Role } from '@ksef-pipeline/ksef/downloads';
import { DAY_MS } from '@ksef-pipeline/ksef/time-units';
import { isoTime } from '../timing/iso-time.ts';
import { type Reader, ReadFailure, refusal } from './reader.ts';

/** What one query or export listed, oldest first by the date of storage. */
export interface Stretch {
  invoices: InvoiceMetadata[];
  /** Nothing stored before this is left out. The next query starts here, and may repeat a few. */
  throughMs: number;
  /** What lies beyond: the rest of a truncated result, a later range of dates, or nothing yet. */
  next: 'rest' | 'range' | 'none';
}

interface Result {
  invoices: InvoiceMetadata[];
  isTruncated: boolean;
  /** Where KSeF says that a truncated export goes on. */
  lastMs?: number | null;
  highWaterMs: number | null;
}

/** KSeF has stated both three months and 100 days. This fits the shortest three months, with room for clock skew. */
const RANGE_MAX_MS = 88 * DAY_MS;
const PAST_HIGH_WATER = 21183;

/** The longest query from this time. One that reaches the present names no end, which KSeF then chooses. */
export function queryFrom(role: Role, fromMs: number, nowMs: number, untilMs = Number.POSITIVE_INFINITY): InvoiceQuery {
  const toMs = Math.min(fromMs + RANGE_MAX_MS, untilMs);
  return { role, by: 'stored', fromMs, toMs: toMs < nowMs ? toMs : null };
}

export function stretchOf({ fromMs, toMs }: InvoiceQuery, result: Result): Stretch {
  const invoices = result.invoices.toSorted((a, b) => a.storedAtMs - b.storedAtMs);
  const lastMs = result.lastMs ?? invoices.at(-1)?.storedAtMs ?? fromMs;
  if (result.isTruncated) return { invoices, throughMs: lastMs, next: 'rest' };
  const throughMs = Math.max(fromMs, Math.min(result.highWaterMs ?? toMs ?? lastMs, toMs ?? Number.POSITIVE_INFINITY));
  return { invoices, throughMs, next: throughMs === toMs ? 'range' : 'none' };
}

/** For a range that starts past the high-water mark. */
export function nothingYet({ fromMs }: InvoiceQuery): Stretch {
  return { invoices: [], throughMs: fromMs, next: 'none' };
}

/** The first 250 invoices of a range, for the price of one metadata call. */
export async function readFirstPage(reader: Reader, query: InvoiceQuery): Promise<Stretch> {
  const page = await reader.ask('invoiceMetadata', (call) => reader.ksef.queryMetadata({ ...query, page: 0 }, call));
  if (page.kind === 'done') return stretchOf(query, { ...page.value, isTruncated: page.value.hasMore });
  if (page.code === PAST_HIGH_WATER) return nothingYet(query);
  throw refusal('a metadata query', page);
}

/** Asking again from the same time would give the same export for ever. */
export function assertProgress(query: InvoiceQuery, stretch: Stretch): void {
  if (stretch.next !== 'rest' || stretch.throughMs > query.fromMs) return;
  const at = isoTime(query.fromMs);
  throw new ReadFailure(`KSeF stored more invoices at ${at} than one export holds, so the rest cannot be asked for`);
}
