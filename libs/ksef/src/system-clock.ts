import { setTimeout } from 'node:timers/promises';
import type { Clock } from './call.ts';

/** Node fires a longer timer at once. */
const TIMER_MAX_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  nowMs: () => Date.now(),
  async sleep(ms, signal) {
    let leftMs = Math.max(0, ms);
    try {
      do {
        await setTimeout(Math.min(leftMs, TIMER_MAX_MS), undefined, { signal });
        leftMs -= TIMER_MAX_MS;
      } while (leftMs > 0);
    } catch (error) {
      throw signal?.aborted ? signal.reason : error;
    }
  },
};
