const KNOWN_MAX = 64;

/** Invoices that came or were settled together share their times, and spelling one takes a microsecond. */
const known = new Map<number, string>();

export function isoTime(ms: number): string;
export function isoTime(ms: number | null | undefined): string | null;
export function isoTime(ms: number | null | undefined): string | null {
  if (ms === null || ms === undefined) return null;
  if (known.size > KNOWN_MAX) known.clear();
  if (!known.has(ms)) known.set(ms, new Date(ms).toISOString());
  return known.get(ms) as string;
}
