import { DAY_MS, HOUR_MS } from '@ksef-pipeline/ksef/time-units';
import { putRows, readUnexpired } from '@ksef-pipeline/ledger/accounts/expiring';
import { tryStep } from '@ksef-pipeline/ledger/accounts/savepoint';
import type { Tx } from '@ksef-pipeline/ledger/ledger';
import type { FloodLimits } from '../accounts/account.ts';
import type { QuotaRefusal } from '../intake/admission.ts';
import { isoTime } from '../timing/iso-time.ts';
import { type Counted, type Counter, RECOUNT_AFTER_MS } from './counter.ts';

export const FLOOD_LIMITED = 'recipient_flood_limited';

interface Window {
  name: 'pause' | 'hour' | 'day';
  limit: number;
  lengthMs: number;
}

/** In the order in which a refusal names them. */
export function floodWindows({ pauseMs, perHour, perDay }: FloodLimits): Window[] {
  const windows: Window[] = [];
  if (pauseMs) windows.push({ name: 'pause', limit: 1, lengthMs: pauseMs });
  if (perHour) windows.push({ name: 'hour', limit: perHour, lengthMs: HOUR_MS });
  if (perDay) windows.push({ name: 'day', limit: perDay, lengthMs: DAY_MS });
  return windows;
}

/** `timesMs` are when the buyer's earlier invoices were let in, oldest first. */
function floodRefusal(buyer: string, timesMs: number[], windows: Window[], nowMs: number): QuotaRefusal | undefined {
  const full = windows
    .map((window) => ({ ...window, opensAtMs: (timesMs.at(-window.limit) ?? -window.lengthMs) + window.lengthMs }))
    .filter((window) => window.opensAtMs > nowMs);
  if (!full[0]) return undefined;
  const { name, limit, lengthMs, opensAtMs } = full[0];
  const message =
    `The ${name} window of the buyer ${buyer} is full: it allows ${limit} in ${lengthMs / 1000} s. ` +
    'Check that the producer is not issuing invoices in a loop.';
  const details = { window: name, limit, retry_at: isoTime(opensAtMs) };
  return { error: { code: FLOOD_LIMITED, message, details }, retryAtMs: Math.max(...full.map((one) => one.opensAtMs)) };
}

function uncounted(nowMs: number): QuotaRefusal {
  const message = 'The count of invoices per buyer cannot be read, so only urgent invoices pass. Try again later.';
  return { error: { code: FLOOD_LIMITED, message, details: { window: null } }, retryAtMs: nowMs + RECOUNT_AFTER_MS };
}

/** Buyers are counted apart in each account and mode. A consumer, who has no id, is not counted. */
export async function openFlood(
  tx: Tx,
  mode: 'live' | 'test',
  invoices: Counted[],
  windowsOf: (invoice: Counted) => Window[],
): Promise<Counter> {
  const idOf = (invoice: Counted): string => `${mode}/${invoice.account}/${invoice.buyer_id}`;
  const isWatched = (invoice: Counted): boolean => invoice.buyer_id !== null && windowsOf(invoice).length > 0;
  const ids = [...new Set(invoices.filter(isWatched).map(idOf))];
  const rows = await tryStep(tx, () => readUnexpired(tx, 'buyer_windows', ids, tx.nowMs));
  const times = new Map<string, number[]>([...(rows ?? [])].map(([id, row]) => [id, JSON.parse(row.times)]));
  const changed = new Map<string, Window[]>();
  return {
    refusal(invoice) {
      if (!isWatched(invoice)) return undefined;
      if (!rows) return invoice.urgent ? undefined : uncounted(tx.nowMs);
      return floodRefusal(invoice.buyer_id ?? '', times.get(idOf(invoice)) ?? [], windowsOf(invoice), tx.nowMs);
    },
    count(invoice) {
      if (!rows || !isWatched(invoice)) return;
      const id = idOf(invoice);
      const own = times.get(id) ?? [];
      own.push(tx.nowMs);
      times.set(id, own);
      changed.set(id, windowsOf(invoice));
    },
    store() {
      const kept = [...changed].map(([id, windows]) => ({
        id,
        times: JSON.stringify(times.get(id)?.slice(-Math.max(...windows.map((window) => window.limit)))),
        expires_at_ms: tx.nowMs + Math.max(...windows.map((window) => window.lengthMs)),
      }));
      return putRows(tx, 'buyer_windows', kept);
    },
  };
}
