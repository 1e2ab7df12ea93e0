import { authorise } from './auth/authorise.ts';
import { loginRoutes } from './auth/login-routes.ts';
import { permissionRoutes } from './auth/permission-routes.ts';
import { controlRoutes } from './control/control-routes.ts';
import { exportRoutes } from './downloads/export-routes.ts';
import { queryRoutes } from './downloads/query-routes.ts';
import type { Reply, SimulatorRequest, SimulatorResult } from './exchange.ts';
import { faultOnTheWay, withCallFaults } from './faults/call-faults.ts';
import { latarniaRoutes } from './latarnia.ts';
import { limitRoutes } from './limits/limit-routes.ts';
import { meter } from './limits/meter.ts';
import { Refusal, refusalReply } from './refusal.ts';
import type { Call, Route } from './route.ts';
import { batchRoutes } from './sessions/batch-routes.ts';
import { onlineRoutes } from './sessions/online-routes.ts';
import { statusRoutes } from './sessions/status-routes.ts';
import { upoRoutes } from './sessions/upo-routes.ts';
import { checkLink } from './signed-links.ts';
import type { World } from './world.ts';

/** KSeF's own, storage links included. */
export const API_ROUTES = [
  ...onlineRoutes,
  ...batchRoutes,
  ...statusRoutes,
  ...upoRoutes,
  ...loginRoutes,
  ...permissionRoutes,
  ...limitRoutes,
  ...queryRoutes,
  ...exportRoutes,
];

const ROUTES = [...API_ROUTES, ...latarniaRoutes, ...controlRoutes].map((route) => ({
  route,
  pattern: new RegExp(`^${route.on.replaceAll('{}', '([^/]+)')}$`),
}));

export async function dispatch(world: World, request: SimulatorRequest): Promise<SimulatorResult> {
  const call: Call = {
    world,
    nowMs: world.catchUp(),
    url: new URL(request.url),
    params: ['', ''],
    headers: Object.fromEntries(Object.entries(request.headers).map(([name, value]) => [name.toLowerCase(), value])),
    body: request.body ?? Buffer.alloc(0),
    ip: request.ip ?? '127.0.0.1',
  };
  const target = `${request.method.toUpperCase()} ${call.url.pathname}`;
  for (const { route, pattern } of ROUTES) {
    const match = pattern.exec(target);
    if (match) return serve(route, { ...call, params: [match[1] ?? '', match[2] ?? ''] });
  }
  return refuse(call, new Refusal(404, `The simulator has no route ${target}.`));
}

async function serve(route: Route, call: Call): Promise<SimulatorResult> {
  try {
    if (route.access === 'outside') return await route.answer(call);
    const stopped = faultOnTheWay(call, route.operation);
    if (stopped) return stopped;
    const { context, answer } = admit(route, call);
    const answerOrRefuse = () => answer().catch((error) => refuse(call, error));
    return await withCallFaults(call.world.faults, { context, operation: route.operation }, answerOrRefuse);
  } catch (error) {
    return refuse(call, error);
  }
}

function admit(route: Route, call: Call): { context?: string; answer: () => Promise<Reply> } {
  if (route.access === 'token') {
    const login = authorise(call, route);
    meter(call, route, login.context.value);
    return { context: login.context.value, answer: async () => route.answer({ ...call, login }) };
  }
  if (route.access === 'link') checkLink(call);
  else meter(call, { ...route, group: 'anonymous' });
  const owner = call.world.sessions.get(call.params[0])?.owner;
  return { context: owner?.context.value, answer: async () => route.answer(call) };
}

function refuse({ url, nowMs, headers, world }: Call, error: unknown): Reply {
  if (!(error instanceof Refusal)) throw error;
  const wantsProblemDetails = headers['x-error-format'] === 'problem-details';
  return refusalReply(error, { path: url.pathname, nowMs, traceId: world.random.hex(32), wantsProblemDetails });
}
