import type { Core } from '@ksef-pipeline/engine/setup';
import { type DeliveryFilter, listDeliveries, redeliver } from '@ksef-pipeline/engine/webhooks/deliveries';
import type { FastifyInstance } from 'fastify';
import { ApiError } from './errors.ts';
import { LIST_DELIVERIES, REDELIVER_MANY, REDELIVER_ONE } from './schemas/webhook-routes.ts';

type ListQuery = Pick<DeliveryFilter, 'webhook' | 'state'> & { limit: number; cursor?: string };

export function webhookRoutes(app: FastifyInstance, core: Core): void {
  const config = { scope: 'operate' as const };
  const path = '/v1/webhooks/deliveries';

  app.get<{ Querystring: ListQuery }>(path, { config, schema: LIST_DELIVERIES }, async ({ query }) => {
    const { limit, cursor: before, ...filter } = query;
    const found = await listDeliveries(core, { ...filter, before }, limit + 1);
    return { deliveries: found.slice(0, limit), next: found.length > limit ? found[limit - 1]?.id : null };
  });

  async function redeliverAs(who: string, filter: DeliveryFilter): Promise<{ queued: number }> {
    return { queued: await redeliver(core, filter, who) };
  }

  app.post<{ Querystring: DeliveryFilter }>(`${path}/redeliver`, { config, schema: REDELIVER_MANY }, (request) =>
    redeliverAs(request.caller.key.name, request.query),
  );

  app.post<{ Params: { id: string } }>(`${path}/:id/redeliver`, { config, schema: REDELIVER_ONE }, async (request) => {
    const result = await redeliverAs(request.caller.key.name, { id: request.params.id });
    if (result.queued === 0) throw new ApiError(404, 'not_found', 'There is no such delivery; it may have expired.');
    return result;
  });
}
