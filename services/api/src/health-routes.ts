import { ledgerAnswers } from '@ksef-pipeline/engine/accounts/health';
import type { Core } from '@ksef-pipeline/engine/setup';
import type { FastifyInstance } from 'fastify';
import { unavailable } from './errors.ts';

export function healthRoutes(app: FastifyInstance, core: Core, draining: AbortSignal): void {
  const options = (summary: string) => ({
    config: { scope: 'public' as const },
    schema: { summary, tags: ['Health'] },
  });

  app.get('/healthz', options('The process is alive'), async () => ({ status: 'ok' }));

  // KSeF has no say in this: invoices are still taken while it is down.
  app.get('/readyz', options('The ledger answers and the node is not shutting down'), async () => {
    if (draining.aborted) throw unavailable('This node is shutting down.');
    if (!(await ledgerAnswers(core))) throw unavailable('The ledger does not answer.');
    return { status: 'ready' };
  });
}
