import { setImmediate, setTimeout } from 'node:timers/promises';
import type { Clock } from './call.ts';

/** Node fires a longer timer at once. */
const TIMER_MAX_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  nowMs: () => Date.now(),
  async sleep(ms, signal) {
    try {
      // A timer that is due by the end of a long step would run next, before any socket is read.
      if (!(ms > 0)) await setImmediate(undefined, { signal });
      for (let leftMs = ms; leftMs > 0; leftMs -= TIMER_MAX_MS) {
        await setTimeout(Math.min(leftMs, TIMER_MAX_MS), undefined, { signal });
      }
    } catch (error) {
      throw signal?.aborted ? signal.reason : error;
    }
  },
};
