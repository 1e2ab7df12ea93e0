import { z } from 'zod';
import { grant } from '../auth/credentials.ts';
import { empty, json } from '../exchange.ts';
import { FAULTS, type FaultName, faultName, faultSettings } from '../faults/catalogue.ts';
import { CATEGORIES } from '../latarnia.ts';
import { rateLimitOverrides } from '../limits/limit-routes.ts';
import { type Call, type Route, readInput, readJson, readQuery } from '../route.ts';
import { timestampField } from '../time.ts';
import { camelKeys, snakeKeys } from './key-case.ts';
import { acceptedRecord, failedRecords, sessionRecord, summaryOf } from './record.ts';
import { alterInvoice, dropInvoice, plantInvoices } from './tampering.ts';

const instantMs = timestampField.transform((atUs) => Math.floor(atUs / 1000));

const range = z.object({
  offset: z.coerce.number().int().min(0).default(0),
  limit: z.coerce.number().int().min(1).max(100_000).default(100_000),
});

const planting = z.strictObject({
  invoices: z.array(z.string()),
  context: z.string().optional(),
  at: instantMs.optional(),
  visibleAfterMs: z.number().nonnegative().optional(),
});

const announcements = z.array(
  z.strictObject({ category: z.enum(CATEGORIES), start: instantMs, end: instantMs.optional() }),
);

const limitChange = z.strictObject({
  rateLimits: z.union([z.literal('off'), rateLimitOverrides]),
  context: z.string().optional(),
});

/** An empty body is an empty object. */
function readFields<T>(call: Call, schema: z.ZodType<T>): T {
  return readInput(schema, call.body.length > 0 ? camelKeys(readJson(call, z.looseObject({}))) : {});
}

function inRange<T>(call: Call, items: T[]): T[] {
  const { offset, limit } = readQuery(call, range);
  return items.slice(offset, offset + limit);
}

function namedFault(call: Call): FaultName {
  return readInput(faultName, call.params[0]);
}

function usage(): object {
  const { user, system } = process.cpuUsage();
  return { cpuMs: (user + system) / 1000, rssBytes: process.memoryUsage.rss() };
}

/** Answers 200 with what `act` returns, or 204. */
function control(method: string, path: string, act: (call: Call) => unknown): Route {
  const answer = (call: Call) => {
    const value = act(call);
    if (!value) return empty(204);
    return json(200, Array.isArray(value) ? value.map(snakeKeys) : snakeKeys(value));
  };
  return { on: `${method} /simulator/${path}`, access: 'outside', answer };
}

export const controlRoutes = [
  control('GET', 'summary', ({ world }) => ({ ...summaryOf(world), ...usage() })),
  control('GET', 'sessions', (call) => inRange(call, [...call.world.sessions.values()]).map(sessionRecord)),
  control('GET', 'failed', (call) => inRange(call, failedRecords(call.world))),
  control('GET', 'invoices', (call) => {
    const stored = call.world.registry.filter(() => true);
    return inRange(call, stored).map((invoice) => acceptedRecord(call.world, invoice));
  }),
  control('POST', 'invoices', (call) => {
    const { invoices, at, ...options } = readFields(call, planting);
    return plantInvoices(call.world, invoices, { ...options, atMs: at });
  }),
  control('PUT', 'invoices/{}', ({ world, params, body }) =>
    alterInvoice(world, params[0], body.length > 0 ? body : undefined),
  ),
  control('DELETE', 'invoices/{}', ({ world, params }) => dropInvoice(world, params[0])),
  control('GET', 'faults', ({ world: { faults } }) =>
    faultName.options.map((name) => ({
      name,
      effect: FAULTS[name],
      isOn: faults.isOn(name),
      fired: faults.fired[name] ?? 0,
    })),
  ),
  control('PUT', 'faults/{}', (call) => call.world.faults.set(namedFault(call), readFields(call, faultSettings))),
  control('DELETE', 'faults/{}', (call) => call.world.faults.clear(namedFault(call))),
  control('DELETE', 'faults', ({ world }) => world.faults.clear()),
  control('PUT', 'rate-limits', (call) => {
    const { rateLimits, context } = readFields(call, limitChange);
    call.world.limiter.override(rateLimits, context);
  }),
  control('POST', 'tokens', (call) => call.world.credentials.grant('token', readFields(call, grant))),
  control('POST', 'certificates', (call) => call.world.credentials.grant('certificate', readFields(call, grant))),
  control('POST', 'revocations', (call) => call.world.credentials.revoke(readFields(call, grant).credential)),
  control('POST', 'key-rotations', ({ world }) => world.publicKeys.rotate()),
  control('PUT', 'announcements', (call) => {
    const given = readJson(call, announcements);
    call.world.announcements = given.map(({ category, start, end }) => ({ category, startMs: start, endMs: end }));
  }),
];
