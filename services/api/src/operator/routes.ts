import type { FastifyPluginAsync } from 'fastify';
import { actionRoutes } from './action-routes.ts';
import type { OperatorOptions } from './options.ts';
import { overviewRoutes } from './overview-routes.ts';
import { replayRoutes } from './replay-routes.ts';
import { batchRoutes, invoiceRoutes } from './search-routes.ts';

/** Everything under /v1/operator. These routes see all accounts, so none names a scope below `operate`. */
export function operatorRoutes(options: OperatorOptions): FastifyPluginAsync {
  const routes: FastifyPluginAsync = async (app) => {
    // Each route checks its request with zod, in the words that the commands use; the JSON schemas only describe.
    app.setValidatorCompiler(() => () => true);
    for (const add of [overviewRoutes, invoiceRoutes, batchRoutes, actionRoutes, replayRoutes]) add(app, options);
  };
  return async (root) => void root.register(routes, { prefix: '/v1/operator' });
}
