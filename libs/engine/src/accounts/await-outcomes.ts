import { readInvoices } from '@ksef-pipeline/ledger/invoices/claims';
import { isNews } from '@ksef-pipeline/ledger/invoices/status';
import type { Engine } from '../engine.ts';
import { isFinal, type Outcome } from '../outcome/outcome.ts';
import { waitUntil } from '../outcome/wait.ts';
import { childController } from '../timing/signals.ts';
import { sharedCalls } from './shared-calls.ts';

export interface WaitRequest {
  ids: string[];
  /** Those that may have asked for `offline_fallback`. */
  urgentIds: string[];
  /** How long the producer will wait, if it has said. */
  waitMs: number | undefined;
}

const LOOKED_AT_ONCE = 50;
const WAIT_ENDED = new Error('The wait has ended');

/** Final, or held for something that will not come soon. */
function isResting({ status, error }: Outcome): boolean {
  return isNews(status, error?.code);
}

/** There is nothing more to hope for from the online lane. */
function hasLeftLane(outcome: Outcome): boolean {
  return isResting(outcome) || outcome.lane === 'batch' || outcome.certificate_url !== null;
}

type Read = (ids: string[]) => Promise<Outcome[]>;

function sharedReads(engine: Engine): Read {
  return sharedCalls(async (lists: string[][]) => {
    const outcomes = new Map((await engine.outcomes(lists.flat())).map((outcome) => [outcome.id, outcome]));
    return lists.map((ids) => ids.flatMap((id) => outcomes.get(id) ?? []));
  });
}

/** A look ends at the first invoice that is not done, so a large batch is not read whole at every change. */
function allAre(read: Read, ids: string[], isDone: (outcome: Outcome) => boolean): () => Promise<boolean> {
  let next = 0;
  return async () => {
    while (next < ids.length && (await read(ids.slice(next, next + LOOKED_AT_ONCE))).every(isDone)) {
      next += LOOKED_AT_ONCE;
    }
    return next >= ids.length;
  };
}

/**
 * Gives the outcomes of what an HTTP request recorded, after the wait that it asked for. Requests share their reads,
 * but a till never shares one with bulk work.
 */
export function createOutcomeWait(engine: Engine, draining: AbortSignal): (request: WaitRequest) => Promise<Outcome[]> {
  const { core } = engine;
  const [readUrgent, readBulk] = [sharedReads(engine), sharedReads(engine)];

  return async ({ ids, urgentIds, waitMs }) => {
    const read = urgentIds.length === ids.length ? readUrgent : readBulk;
    const urgent = await readInvoices(core.ledger, urgentIds.map(Number));
    const fallbacks = new Set(urgent.filter((row) => row.offline_fallback).map((row) => String(row.id)));
    if (fallbacks.size === 0 && !waitMs) return read(ids);

    const wait = childController(draining);
    const end = (): void => wait.abort(WAIT_ENDED);
    core.clock.sleep(waitMs ?? core.settings.fallbackWaitMs, wait.signal).then(end, end);
    try {
      if (fallbacks.size > 0) {
        await waitUntil(core, allAre(read, [...fallbacks], hasLeftLane), wait.signal);
        const unnumbered = (await read([...fallbacks])).filter((outcome) => !isFinal(outcome.status));
        await engine.fallBack(unnumbered.map((outcome) => outcome.id));
      }
      const isAnswered = (one: Outcome) => isResting(one) || (fallbacks.has(one.id) && one.certificate_url !== null);
      if (waitMs) await waitUntil(core, allAre(read, ids, isAnswered), wait.signal);
    } finally {
      end();
    }
    return read(ids);
  };
}
