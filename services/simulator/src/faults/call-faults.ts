import { bearerOf } from '../auth/authorise.ts';
import { empty, html, json, type Reply, type SimulatorResult } from '../exchange.ts';
import type { Call } from '../route.ts';
import type { Operation } from './catalogue.ts';
import type { ActiveFault, FaultScope, Switchboard } from './switchboard.ts';

/** What stops a call before KSeF has counted it. */
export function faultOnTheWay(call: Call, operation: Operation | undefined): SimulatorResult | undefined {
  const { faults, logins } = call.world;
  const scope = { operation, context: logins.find('access', bearerOf(call))?.context.value };
  const outage = faults.fire('outage', scope);
  if (outage) return outage.mode ? failure(outage) : html(503, 'Service Unavailable');
  if (faults.fire('empty_403', scope)) return empty(403);
  if (faults.fire('redirect_loop', scope)) return empty(307, { location: call.url.href });
  return undefined;
}

/** Runs a counted call, unless a fault prevents its effect, and lets a fault replace its reply. */
export async function withCallFaults(
  faults: Switchboard,
  scope: FaultScope,
  answer: () => Promise<Reply>,
): Promise<SimulatorResult> {
  const before = faults.fire('fail_before', scope);
  if (before) return failure(before);
  if (scope.operation === 'batch_close' && faults.fire('close_502_ignored', scope)) return html(502, 'Bad Gateway');
  const gateway = faults.fire('gateway_html', scope);
  if (gateway) {
    if (gateway.random.fraction() < 0.5) await answer();
    return gatewayPage(gateway);
  }
  return afterEffect(faults, scope, await answer());
}

function afterEffect(faults: Switchboard, scope: FaultScope, reply: Reply): SimulatorResult {
  if (reply.status >= 300) return reply;
  if (scope.operation === 'batch_close') {
    const lost = faults.fire('close_reply_lost', scope);
    if (lost) return failure(lost, lost.mode ?? 'reset');
    const failed = faults.fire('close_500_processed', scope);
    if (failed) return failure(failed, 'error');
  }
  const lost = scope.operation === 'online_send' && faults.fire('send_reply_lost', scope);
  if (lost) return failure(lost, lost.mode ?? 'reset');
  const after = faults.fire('fail_after', scope);
  if (after) return failure(after);
  const isJsonObject = reply.headers['content-type']?.startsWith('application/json') && reply.body[0] === 0x7b;
  return isJsonObject && faults.fire('unknown_fields', scope) ? withUnknownField(reply) : reply;
}

function failure(fault: ActiveFault, given = fault.mode): SimulatorResult {
  const mode = given ?? fault.random.pick(['error', 'gateway', 'reset'] as const);
  if (mode === 'error') return json(500, { title: 'Internal Server Error', status: 500 }, 'application/problem+json');
  return mode === 'gateway' ? gatewayPage(fault) : { lost: mode };
}

function gatewayPage(fault: ActiveFault): Reply {
  return html(fault.code ?? fault.random.pick([502, 503]), 'The gateway could not reach the service');
}

function withUnknownField(reply: Reply): Reply {
  const changed = json(reply.status, { ...JSON.parse(reply.body.toString()), addedWithoutNotice: { since: 'today' } });
  changed.headers['x-system-warning'] = '[simulated]: This reply has a field that the specification lacks.';
  return changed;
}
