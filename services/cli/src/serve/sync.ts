import type { Duty } from '@ksef-pipeline/engine/nodes/coordinator';
import { keepReconciling } from '@ksef-pipeline/engine/reconcile/schedule';
import { keepSyncing } from '@ksef-pipeline/engine/sync/schedule';
import type { Runtime } from '../runtime.ts';
import type { Part } from './part.ts';

export async function start({ engine, settings, archive }: Runtime): Promise<Part> {
  const { every, roles, from, backfillAtNight, reconcileEvery, reconcileDays } = settings.sync;
  const duties = new Map<string, Duty>();
  if (every !== undefined) {
    const schedule = { everyMs: every, roles: [...new Set(roles)], from, backfillAtNight, archive };
    for (const context of engine.connections.keys()) {
      duties.set(`sync:${context}`, (term) => keepSyncing(engine, context, schedule, term));
    }
  }
  if (reconcileEvery !== undefined && engine.connections.size > 0) {
    duties.set('reconcile', (term) => keepReconciling(engine, { everyMs: reconcileEvery, days: reconcileDays }, term));
  }
  for (const [name, duty] of duties) engine.coordinator.offer(name, duty);
  const withdraw = async (deadline: AbortSignal): Promise<void> => {
    await Promise.all([...duties.keys()].map((name) => engine.coordinator.withdraw(name, deadline)));
  };
  // Downloads end with the intake, so that the last of them are announced before the feeds stop.
  return { stopIntake: withdraw, stop: withdraw };
}
