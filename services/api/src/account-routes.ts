import { createAccountReport } from '@ksef-pipeline/engine/accounts/account-report';
import { createLiveDesk } from '@ksef-pipeline/engine/accounts/live-desk';
import type { Caller } from '@ksef-pipeline/engine/accounts/login';
import { createSandboxDesk } from '@ksef-pipeline/engine/sandbox/sandbox-desk';
import type { FastifyInstance } from 'fastify';
import type { ApiOptions } from './api.ts';
import { Door } from './invoices/door.ts';
import { readRoutes } from './invoices/read-routes.ts';
import { submitRoutes } from './invoices/submit-routes.ts';
import { READ_ACCOUNT } from './schemas/routes.ts';

/** All that a producer uses. The key's mode picks the desk, so no route can mix the sandbox with real invoices. */
export function accountRoutes(app: FastifyInstance, options: ApiOptions): void {
  const { engine, accounts, archive, settings, draining } = options;
  const { core } = engine;
  const desks = { live: createLiveDesk(engine, archive, draining), test: createSandboxDesk(core) };
  const deskOf = (caller: Caller) => desks[caller.key.mode];
  app.register(submitRoutes, { core, settings, deskOf, door: new Door(engine, accounts, draining) });
  readRoutes(app, deskOf);
  const report = createAccountReport(engine, accounts);
  app.get('/v1/account', { config: { scope: 'any' }, schema: READ_ACCOUNT }, ({ caller }) => report(caller));
}
