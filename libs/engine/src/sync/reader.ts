import type { CallOptions, CallResult, Place } from '@ksef-pipeline/ksef/call';
import { HOUR_MS } from '@ksef-pipeline/ksef/time-units';
import pLimit, { type LimitFunction } from 'p-limit';
import type { Engine } from '../engine.ts';
import type { Connection } from '../send/connections.ts';
import type { Core } from '../setup.ts';
import { backoffMs } from '../timing/backoff.ts';
import { type Group, readShare } from './share.ts';

type Answer<T> = Extract<CallResult<T>, { kind: 'done' | 'refused' }>;

export interface ReaderSetup {
  core: Core;
  context: string;
  ksef: Connection['ksef'];
  signal: AbortSignal;
}

/** One context's way to KSeF's download side. */
export interface Reader extends ReaderSetup {
  /** Gives KSeF's answer, or throws `ReadFailure`. */
  ask<T>(group: Group, call: (options: CallOptions) => Promise<CallResult<T>>): Promise<Answer<T>>;
  /** How long an export may run before it is given up. */
  exportWaitMaxMs: number;
}

export interface ReaderOptions {
  signal: AbortSignal;
  /** Told of each wait for the budget that a person would notice. */
  onWait?(wait: { group: Group; untilMs: number }): void;
}

/** KSeF did not give what was asked. The message says why, and what is stored stays good. */
export class ReadFailure extends Error {}

const TRIES_MAX = 4;
/** KSeF may raise its limits meanwhile, and calls in flight may turn out to have ended. */
const RECHECK_MS = 60_000;
const NOTICED_WAIT_MS = 5000;
const EXPORT_WAIT_MAX_MS = 2 * HOUR_MS;

const turns = new WeakMap<Connection, LimitFunction>();

/** A reader that keeps to downloading's share of the budget, and waits for it as long as it takes. */
export function openReader(engine: Engine, context: string, { signal, onWait }: ReaderOptions): Reader {
  const { core } = engine;
  const connection = engine.connections.get(context);
  if (!connection) throw new ReadFailure(`The seller ${context} has no credentials in the settings`);
  const setup = { core, context, ksef: connection.ksef, signal };

  const { budget } = connection;
  const turn = turns.get(connection) ?? pLimit(1);
  turns.set(connection, turn);

  /** A place, or the wait for one. Readers take turns, or several would be given the share's last place. */
  function tryTake(group: Group): Promise<Place | number> {
    return turn(async () => {
      const { waitMs } = await readShare(setup, group);
      if (waitMs > 0) return waitMs;
      const place = await budget.take(group, { waitMaxMs: 0, signal });
      return 'resumeAtMs' in place ? Math.max(1, place.resumeAtMs - core.clock.nowMs()) : place;
    });
  }

  async function take(group: Group): Promise<Place> {
    for (let isFirst = true; ; isFirst = false) {
      const taken = await tryTake(group);
      if (typeof taken !== 'number') return taken;
      if (taken === Number.POSITIVE_INFINITY) throw new ReadFailure(`KSeF allows this context no ${group} calls`);
      if (isFirst && taken >= NOTICED_WAIT_MS) onWait?.({ group, untilMs: core.clock.nowMs() + taken });
      await core.clock.sleep(Math.ceil(Math.min(taken, RECHECK_MS)), signal);
    }
  }

  const ask: Reader['ask'] = async (group, call) => {
    for (let failures = 0; ; ) {
      const result = await call({ signal, place: await take(group), waitMaxMs: RECHECK_MS });
      if (result.kind === 'done' || result.kind === 'refused') return result;
      if (result.kind === 'denied') {
        const remedy = result.reason === 'permission' ? ' Downloading needs the InvoiceRead permission.' : '';
        throw new ReadFailure(result.message + remedy);
      }
      if (result.kind === 'unknown' && ++failures === TRIES_MAX) throw new ReadFailure(result.message);
      await core.clock.sleep(backoffMs(Math.max(1, failures), 1000, RECHECK_MS, core.random), signal);
    }
  };
  return { ...setup, ask, exportWaitMaxMs: EXPORT_WAIT_MAX_MS };
}

export function refusal(what: string, { code, message }: { code: number; message: string }): ReadFailure {
  return new ReadFailure(`KSeF refused ${what} with ${code}: ${message}`);
}
