import { nipOf } from '@ksef-pipeline/invoice/nip';
import { warsawDayStartMs } from '@ksef-pipeline/invoice/warsaw-time';
import { DAY_MS } from '@ksef-pipeline/ksef/time-units';
import { groupBy } from '@ksef-pipeline/ledger/bulk';
import { readDownloads } from '@ksef-pipeline/ledger/downloads/rows';
import type { Original } from '../settle/duplicates.ts';
import type { Ask } from '../settle/session-reads.ts';
import { readExport } from '../sync/export.ts';
import { type Reader, type ReaderSetup, ReadFailure } from '../sync/reader.ts';
import type { Role } from '../sync/roles.ts';
import { queryFrom } from '../sync/stretch.ts';

/** The longest that KSeF is expected to take from receiving an invoice to storing it, counted from that day's start. */
const STORED_WITHIN_MS = 3 * DAY_MS;
const EXPORT_WAIT_MAX_MS = 300_000;

/**
 * Finds invoices by KSeF number, whatever their sessions: among those downloaded, and then in metadata-only exports
 * from the dates in their numbers. The answer also has the rest of the last export, which may serve the next question.
 * It ends with what it has at the first call that fails or finds no place in the budget.
 */
export async function findOriginals(
  setup: ReaderSetup,
  ask: Ask,
  ksefNumbers: string[],
): Promise<Map<string, Original>> {
  const found = new Map<string, Original>();
  for (const row of await readDownloads(setup.core.ledger, ksefNumbers)) {
    const { hash, ksef_number: ksefNumber, received_at_ms: acceptedAtMs, invoicing_mode: mode } = row;
    found.set(ksefNumber, { hash, ksefNumber, acceptedAtMs, mode, session: null });
  }
  const reader: Reader = {
    ...setup,
    exportWaitMaxMs: EXPORT_WAIT_MAX_MS,
    async ask(_group, call) {
      const result = await ask(call);
      if (result.kind === 'done' || result.kind === 'refused') return result;
      throw new ReadFailure(result.kind === 'throttled' ? 'The budget is spent' : result.message);
    },
  };
  const wanted = ksefNumbers.filter((number) => !found.has(number) && dateOf(number) !== undefined);
  const roleIn = (number: string): Role => (nipOf(number) === nipOf(setup.context) ? 'seller' : 'buyer');
  try {
    for (const [role, numbers] of groupBy(wanted, roleIn)) await searchExports(reader, role, numbers, found);
  } catch (error) {
    if (!(error instanceof ReadFailure)) throw error;
    setup.core.log.warn({ context: setup.context }, `The search for originals ended early: ${error.message}`);
  }
  return found;
}

async function searchExports(
  reader: Reader,
  role: Role,
  numbers: string[],
  found: Map<string, Original>,
): Promise<void> {
  const wanted = new Map(numbers.map((number) => [number, warsawDayStartMs(dateOf(number) as string)]));
  for (let throughMs = 0; wanted.size > 0; ) {
    const daysMs = [...new Set(wanted.values())];
    const fromMs = Math.max(throughMs, Math.min(...daysMs));
    const query = queryFrom(role, fromMs, reader.core.clock.nowMs(), Math.max(...daysMs) + STORED_WITHIN_MS);
    const stretch = await readExport(reader, { ...query, metadataOnly: true });
    const asked = new Set(stretch.invoices.filter(({ ksefNumber }) => wanted.delete(ksefNumber)));
    throughMs = stretch.next === 'none' ? Number.POSITIVE_INFINITY : stretch.throughMs;
    for (const [number, dayMs] of wanted) if (dayMs + STORED_WITHIN_MS <= throughMs) wanted.delete(number);
    for (const { hash, ksefNumber, acceptedAtMs, mode } of wanted.size === 0 ? stretch.invoices : asked) {
      found.set(ksefNumber, { hash, ksefNumber, acceptedAtMs, mode, session: null });
    }
  }
}

/** The day on which KSeF received the invoice. */
function dateOf(ksefNumber: string): string | undefined {
  const date = /^\d{10}-(\d{4})(\d\d)(\d\d)-/.exec(ksefNumber)?.slice(1).join('-');
  return date !== undefined && Date.parse(date) > 0 ? date : undefined;
}
