import { z } from 'zod';
import { empty, json } from '../exchange.ts';
import { type AuthorisedCall, type ProtectedRoute, readJson } from '../route.ts';
import { LIMIT_GROUPS } from './rate-limits.ts';
import { sessionLimitsOf } from './session-limits.ts';

const perWindow = z.int().min(-1);

export const rateLimitOverrides = z.partialRecord(
  z.enum(LIMIT_GROUPS),
  z.object({ perSecond: perWindow, perMinute: perWindow, perHour: perWindow }).partial(),
);

const sessionLimits = z.object({
  maxInvoiceSizeInMB: z.int().min(0).max(5),
  maxInvoiceWithAttachmentSizeInMB: z.int().min(0).max(10),
  maxInvoices: z.int().min(0).max(100_000),
});

const rateLimitsRequest = z.object({ rateLimits: rateLimitOverrides });
const sessionLimitsRequest = z.object({ onlineSession: sessionLimits, batchSession: sessionLimits });

/** A route that answers 200, with whatever `act` returns for the caller's context. */
function limitRoute(on: string, act: (call: AuthorisedCall, context: string) => unknown): ProtectedRoute {
  const answer = (call: AuthorisedCall) => {
    const value = act(call, call.login.context.value);
    return value === undefined ? empty(200) : json(200, value);
  };
  return { on, access: 'token', operation: 'limits', group: 'other', answer };
}

export const limitRoutes = [
  limitRoute('GET /v2/rate-limits', ({ world, nowMs }, context) =>
    Object.fromEntries(LIMIT_GROUPS.map((group) => [group, world.limiter.limitOf(group, context, nowMs)])),
  ),
  limitRoute('GET /v2/limits/context', ({ world }, context) => ({
    onlineSession: sessionLimitsOf(world, context, 'online'),
    batchSession: sessionLimitsOf(world, context, 'batch'),
  })),
  limitRoute('POST /v2/testdata/rate-limits', (call, context) =>
    call.world.limiter.override(readJson(call, rateLimitsRequest).rateLimits, context),
  ),
  limitRoute('POST /v2/testdata/rate-limits/production', ({ world }, context) => world.limiter.override({}, context)),
  limitRoute('DELETE /v2/testdata/rate-limits', ({ world }, context) => world.limiter.restore(context)),
  limitRoute('POST /v2/testdata/limits/context/session', (call, context) => {
    const { onlineSession, batchSession } = readJson(call, sessionLimitsRequest);
    call.world.sessionLimits.set(context, { online: onlineSession, batch: batchSession });
  }),
  limitRoute('DELETE /v2/testdata/limits/context/session', ({ world }, context) => {
    world.sessionLimits.delete(context);
  }),
];
