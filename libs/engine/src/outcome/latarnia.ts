import { readAnnouncements } from '@ksef-pipeline/ksef/latarnia';
import type { Term } from '../nodes/coordinator.ts';
import type { Core } from '../setup.ts';
import { Alarm } from '../timing/alarm.ts';
import { mergeAnnouncements } from './announcements.ts';

const READ_EVERY_MS = 300_000;

/** Keeps the announced outages up to date. They move deadlines, and never decide whether anything is sent. */
export async function followLatarnia(core: Core, url: string, { stopping }: Term): Promise<void> {
  const { clock, ledger, log, transport } = core;
  const alarm = new Alarm(clock);
  for (let didAnswer = true; !stopping.aborted; await alarm.wait(stopping, clock.nowMs() + READ_EVERY_MS)) {
    const result = await readAnnouncements({ url, transport, signal: stopping }).catch(() => undefined);
    if (result?.kind === 'done') await ledger.write((tx) => mergeAnnouncements(tx, result.value));
    else if (result && didAnswer) log.warn('Latarnia does not answer; deadlines go by the announcements last heard');
    didAnswer = result?.kind === 'done';
  }
}
