import { noteRun } from '@ksef-pipeline/ledger/downloads/checkpoints';
import type { CheckpointRow } from '@ksef-pipeline/ledger/migrations/005-downloads';
import type { Engine } from '../engine.ts';
import type { Term } from '../nodes/coordinator.ts';
import { Alarm } from '../timing/alarm.ts';
import { childController } from '../timing/signals.ts';
import { isNight, nightAt, SYNC_EVERY_MIN_MS } from './calendar.ts';
import type { Role } from './roles.ts';
import { type Feed, openFeed, type SyncOptions, syncFeed } from './sync.ts';

export interface SyncSchedule extends Pick<SyncOptions, 'archive' | 'from'> {
  everyMs: number;
  roles: Role[];
  /** Until a feed has caught up once, it runs only at night. */
  backfillAtNight: boolean;
}

type Timing = Pick<SyncSchedule, 'everyMs' | 'backfillAtNight'>;
type Runs = Pick<CheckpointRow, 'ran_at_ms' | 'caught_up_at_ms' | 'error'>;

/** The last start is in the ledger, so neither a restart nor another node brings the next one forward. */
function nextRunAtMs(runs: Runs, schedule: Timing, nowMs: number): number {
  const isBehind = runs.caught_up_at_ms === null || runs.error !== null;
  const gapMs = isBehind ? SYNC_EVERY_MIN_MS : Math.max(schedule.everyMs, SYNC_EVERY_MIN_MS);
  const dueAtMs = Math.max(nowMs, runs.ran_at_ms === null ? 0 : runs.ran_at_ms + gapMs);
  return isKeptToNight(runs, schedule) ? Math.max(dueAtMs, nightAt(dueAtMs).startMs) : dueAtMs;
}

function isKeptToNight(runs: Runs, schedule: Timing): boolean {
  return schedule.backfillAtNight && runs.caught_up_at_ms === null;
}

/** The duty of keeping a context up to date. Each role has its own loop, so that one's backfill delays no other. */
export async function keepSyncing(engine: Engine, context: string, schedule: SyncSchedule, term: Term): Promise<void> {
  const ending = childController(term.stopping);
  const loops = schedule.roles.map((role) => keepFeed(engine, { context, role }, schedule, ending.signal));
  await Promise.all(loops).finally(() => {
    ending.abort();
    return Promise.allSettled(loops);
  });
}

async function keepFeed(engine: Engine, feed: Feed, schedule: SyncSchedule, signal: AbortSignal): Promise<void> {
  const { clock, ledger, log } = engine.core;
  const alarm = new Alarm(clock);
  while (!signal.aborted) {
    const runs = await openFeed(ledger, feed, schedule.from);
    const nowMs = clock.nowMs();
    const dueAtMs = nextRunAtMs(runs, schedule, nowMs);
    if (nowMs < dueAtMs) {
      // A run on demand may finish the backfill meanwhile.
      await alarm.wait(signal, Math.min(dueAtMs, nowMs + SYNC_EVERY_MIN_MS));
      continue;
    }
    await ledger.write((tx) => noteRun(tx, feed, { ran_at_ms: nowMs }));
    const mayGoOn = (): boolean => !isKeptToNight(runs, schedule) || isNight(clock.nowMs());
    try {
      const result = await syncFeed(engine, feed, { archive: schedule.archive, signal, mayGoOn, owedDueByMs: nowMs });
      if (result.error !== null) log.error(result, 'Downloading from KSeF failed, and will be tried again');
      else log[result.downloaded > 0 ? 'info' : 'debug'](result, 'Downloaded from KSeF');
    } catch (error) {
      if (signal.aborted) return;
      log.error({ ...feed, err: error }, 'Downloads could not be stored, and will be tried again');
      await ledger.write((tx) => noteRun(tx, feed, { error: (error as Error).message }));
    }
  }
}
