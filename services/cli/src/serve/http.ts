import { createApi } from '@ksef-pipeline/api/api';
import { downloadRoutes } from '@ksef-pipeline/api/downloads/routes';
import { keepAccounts } from '@ksef-pipeline/engine/accounts/upkeep';
import { childController, untilAborted } from '@ksef-pipeline/engine/timing/signals';
import { CommandError, messageOf } from '../failure.ts';
import { metricsOf } from '../operate/metrics-plugin.ts';
import type { Runtime } from '../runtime.ts';
import { accountsOf } from '../settings/accounts.ts';
import { operatorPlugins } from './operator.ts';
import type { Part } from './part.ts';

export async function start(runtime: Runtime): Promise<Part> {
  const { engine, log, settings } = runtime;
  const { host, port, ...http } = settings.http;
  const draining = childController();
  const app = await createApi({
    engine,
    accounts: accountsOf(settings),
    archive: runtime.archive,
    draining: draining.signal,
    settings: {
      trustedProxies: http.trustedProxies ?? [],
      loginExempt: http.loginExempt ?? [],
      bodyBytesMax: http.maxBodySize,
      requestTimeoutMs: http.requestTimeout,
      connectionsMax: http.maxConnections,
      answersKeptMs: http.idempotencyLifetime,
    },
    plugins: [
      metricsOf(runtime),
      downloadRoutes({ ledger: engine.core.ledger, archive: runtime.archive }),
      ...operatorPlugins(runtime, draining.signal),
    ],
  });
  const url = await app.listen({ host, port }).catch((error) => {
    throw new CommandError(
      `cannot listen on ${host}:${port}: ${messageOf(error)}. Set KSEF_HTTP_PORT or KSEF_HTTP_HOST to one that is free.`,
    );
  });
  log.info({ url }, 'listening');
  const released = keepAccounts(engine, draining.signal);
  return {
    url,
    stopIntake(deadline) {
      draining.abort();
      return untilAborted(released, deadline);
    },
    async stop(deadline) {
      await untilAborted(app.close(), deadline);
      app.server.closeAllConnections();
    },
  };
}
