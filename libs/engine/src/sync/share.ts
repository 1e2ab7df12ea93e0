import type { RateLimit } from '@ksef-pipeline/ksef/ksef';
import { historyNeeded, nextCallAtMs } from '@ksef-pipeline/ksef/rate-window';
import { HOUR_MS } from '@ksef-pipeline/ksef/time-units';
import { readBlock, readCalls } from '@ksef-pipeline/ledger/calls';
import { readNamedContexts, updateContexts } from '@ksef-pipeline/ledger/contexts';
import { rateOf } from '../budget/budgets.ts';
import { storedLimits } from '../budget/stored-limits.ts';
import { isNight } from './calendar.ts';
import type { ReaderSetup } from './reader.ts';

export type Group = 'invoiceMetadata' | 'invoiceExport' | 'invoiceExportStatus' | 'invoiceDownload';

export interface Share {
  /** Calls that the hour's window has room for. */
  left: number;
  leftThisMinute: number;
  waitMs: number;
}

const LIMITS_FRESH_MS = 600_000;

/** Sending settles duplicates with downloads and exports, so a fifth of each of their windows is left to it. */
function limitOfShare(limit: RateLimit, group: Group): RateLimit {
  if (group === 'invoiceMetadata') return limit;
  const share = (calls: number): number => Math.min(calls, Math.max(1, Math.floor(calls * 0.8)));
  return { perSecond: share(limit.perSecond), perMinute: share(limit.perMinute), perHour: share(limit.perHour) };
}

/** What downloading may still spend in a group, after everyone's calls in every process. */
export async function readShare(setup: ReaderSetup, group: Group): Promise<Share> {
  const { ledger, clock } = setup.core;
  const limit = limitOfShare(rateOf(await currentLimits(setup), group), group);
  const counter = { scope: setup.context, group };
  const nowMs = clock.nowMs();
  const { calls, spanMs } = historyNeeded(limit);
  const callsMs = (await readCalls(ledger, counter, Math.floor(nowMs - spanMs), calls)).map((atMs) =>
    Math.min(atMs, nowMs),
  );
  const nextAtMs = Math.max(nextCallAtMs(callsMs, limit), await readBlock(ledger, counter));
  const room = (allowed: number, windowMs: number): number =>
    Math.max(0, allowed - callsMs.filter((atMs) => atMs > nowMs - windowMs).length);
  const left = room(limit.perHour, HOUR_MS);
  return { left, leftThisMinute: Math.min(left, room(limit.perMinute, 60_000)), waitMs: Math.max(0, nextAtMs - nowMs) };
}

/** Read anew when they are old, or when night has fallen or ended since. If that fails, the last known ones hold. */
async function currentLimits({ core, context, ksef, signal }: ReaderSetup) {
  const [state = { limits: null, limits_at_ms: null }] = await readNamedContexts(core.ledger, [context]);
  const [nowMs, readAtMs] = [core.clock.nowMs(), state.limits_at_ms ?? 0];
  if (nowMs - readAtMs < LIMITS_FRESH_MS && isNight(nowMs) === isNight(readAtMs)) return storedLimits(state);
  const read = await ksef.limits({ signal, waitMaxMs: 0 });
  if (read.kind !== 'done') return storedLimits(state);
  const change = { limits: JSON.stringify(read.value), limits_at_ms: nowMs };
  await core.ledger.write((tx) => updateContexts(tx, [context], change));
  return read.value;
}
