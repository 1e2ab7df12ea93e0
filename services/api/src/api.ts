import type { Accounts } from '@ksef-pipeline/engine/accounts/account';
import type { Archive } from '@ksef-pipeline/engine/accounts/live-desk';
import type { Engine } from '@ksef-pipeline/engine/engine';
import Fastify, { type FastifyBaseLogger, type FastifyInstance, type FastifyPluginAsync, LogController } from 'fastify';
import { guardAccess } from './access.ts';
import { accountRoutes } from './account-routes.ts';
import { ApiError, answerError } from './errors.ts';
import { healthRoutes } from './health-routes.ts';
import { describeRoutes } from './openapi.ts';
import type { ApiSettings } from './settings.ts';
import { webhookRoutes } from './webhook-routes.ts';

export interface ApiOptions {
  engine: Engine;
  accounts: Accounts;
  archive: Archive;
  settings: ApiSettings;
  /** Once it aborts the node is not ready and takes no invoices, and waiting requests are answered. */
  draining: AbortSignal;
  /** More routes. Each names what it needs in `config.scope`, and refuses by throwing an `ApiError`. */
  plugins?: FastifyPluginAsync[];
}

const PARAMETER_LENGTH_MAX = 256;
const TIMEOUT_CHECK_EVERY_MS = 1000;

export async function createApi(options: ApiOptions): Promise<FastifyInstance> {
  const { engine, accounts, settings, draining, plugins = [] } = options;
  const app = createServer(engine.core.log.child({ part: 'http' }), settings);
  app.decorateRequest('caller');
  app.addHook('onRequest', guardAccess(engine.core, accounts, settings.loginExempt));
  await describeRoutes(app);
  healthRoutes(app, engine.core, draining);
  accountRoutes(app, options);
  webhookRoutes(app, engine.core);
  for (const plugin of plugins) app.register(plugin);
  await app.ready();
  return app;
}

function createServer(log: FastifyBaseLogger, settings: ApiSettings): FastifyInstance {
  const { requestTimeoutMs, trustedProxies } = settings;
  const app = Fastify({
    loggerInstance: log,
    logController: new LogController({ disableRequestLogging: true }),
    childLoggerFactory: (logger) => logger,
    trustProxy: trustedProxies.length > 0 ? trustedProxies : false,
    requestTimeout: requestTimeoutMs,
    http: {
      requestTimeout: requestTimeoutMs,
      headersTimeout: requestTimeoutMs,
      connectionsCheckingInterval: TIMEOUT_CHECK_EVERY_MS,
    },
    ajv: { customOptions: { removeAdditional: false } },
    routerOptions: { maxParamLength: PARAMETER_LENGTH_MAX },
    return503OnClosing: false,
    frameworkErrors: answerError,
  });
  app.server.maxConnections = settings.connectionsMax;
  // Response schemas only describe; compiling them would slow the start and drop fields in silence.
  app.setSerializerCompiler(() => (body) => JSON.stringify(body));
  app.setErrorHandler(answerError);
  app.setNotFoundHandler(() => {
    throw new ApiError(404, 'not_found', 'There is no such route. GET /openapi.json lists them.');
  });
  return app;
}
