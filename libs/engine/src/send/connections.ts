import { createKsef } from '@ksef-pipeline/ksef/client';
import { createPublicKeys } from '@ksef-pipeline/ksef/public-keys';
import type { Budgets, ContextBudget } from '../budget/budgets.ts';
import type { Core } from '../setup.ts';
import type { ContextWatch } from './context-watch.ts';

export interface Connection {
  ksef: ReturnType<typeof createKsef>;
  budget: ContextBudget;
}

/** A client for each seller with credentials. None logs in before its first call. */
export function createConnections(core: Core, budgets: Budgets, watch: ContextWatch): Map<string, Connection> {
  const { clock, events, transport } = core;
  const { baseUrl } = core.environment;
  const publicKeys = createPublicKeys({ baseUrl, transport, clock });
  const connections = new Map<string, Connection>();
  for (const { context, credentials } of core.sellers) {
    if (!credentials) continue;
    const budget = budgets.of(context.value, (group) =>
      group === 'anonymous' ? watch.latestLimits() : watch.limits(context.value),
    );
    const log = core.log.child({ context: context.value });
    const shared = { baseUrl, transport, clock, publicKeys, budget, log };
    const ksef = createKsef({ ...shared, context, credentials, onCall: (call) => events.emit('call', call) });
    connections.set(context.value, { ksef, budget });
  }
  return connections;
}
