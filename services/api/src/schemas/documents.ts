import { BATCH_INVOICES_MAX } from '@ksef-pipeline/engine/accounts/account';
import type { AccountReport } from '@ksef-pipeline/engine/accounts/account-report';
import { SCOPES } from '@ksef-pipeline/engine/accounts/keys';
import { eventSchema } from '@ksef-pipeline/engine/intake/event-schema';
import { type Outcome, STATUSES } from '@ksef-pipeline/engine/outcome/outcome';
import { SPEND_THRESHOLD } from '@ksef-pipeline/engine/quota/spend';
import { z } from 'zod';

const time = z.string().meta({ format: 'date-time' });
const count = z.number();
const details = z.record(z.string(), z.unknown()).nullable();
const text = (about: string) => z.string().nullable().describe(about);

const outcome = z
  .object({
    id: z.string(),
    client_ref: text("The producer's own id."),
    source: text('A file, a Kafka offset or a place in a batch.'),
    status: z.enum(STATUSES).describe('Final unless it is queued, sending or held.'),
    seller_nip: z.string().nullable(),
    invoice_number: z.string().nullable(),
    hash: z.string().describe("The SHA-256 of the invoice's bytes, in base64."),
    ksef_number: text('Set when, and only when, the status is accepted.'),
    accepted_at: time.nullable(),
    lane: z.enum(['batch', 'online']).nullable(),
    invoicing_mode: z.enum(['online', 'offline']).nullable().describe('The mode that KSeF assigned.'),
    session_reference: z.string().nullable(),
    verification_url: text('The link of QR code I.'),
    certificate_url: text('The link of QR code II, for an offline invoice.'),
    deadline: time.nullable().describe('The legal deadline, while the invoice is owed to KSeF.'),
    error: z.object({ code: z.string(), message: z.string(), details }).nullable(),
  })
  .meta({ title: 'Outcome', description: 'What became of one input.' }) satisfies z.ZodType<Outcome>;

const spend = z.object({
  limit: count,
  spent: count,
  threshold: count,
  period: z.enum(['day', 'month', 'year']),
  period_start: time,
  period_end: time,
});

const budget = z.object({ per_hour: count.nullable(), left: count.nullable(), blocked_until: time.nullable() });

const account = z.object({
  account: z.string(),
  key: z.object({
    id: z.string(),
    name: z.string(),
    account: z.string(),
    scopes: z.array(z.enum(SCOPES)),
    mode: z.enum(['live', 'test']),
    created_at: time,
    revoked_at: time.nullable(),
  }),
  sellers: z.union([z.array(z.string()), z.literal('all')]),
  limits: z.object({
    api_rps: count,
    batch_max: count.max(BATCH_INVOICES_MAX),
    flood: z.object({ pause_seconds: count.nullable(), per_hour: count.nullable(), per_day: count.nullable() }),
    hub_daily: z.object({ limit: count, reached: z.boolean() }).nullable(),
  }),
  spend_limit: spend.nullable(),
  ksef_budgets: z.record(z.string(), z.record(z.string(), budget)).describe("By seller and by KSeF's group of calls."),
}) satisfies z.ZodType<AccountReport>;

/** The one declaration behind the OpenAPI description, the AsyncAPI file and the topics' JSON Schemas. */
export const DOCUMENTS = {
  Event: eventSchema,
  Outcome: outcome,
  Account: account,
  AccountEvent: z
    .object({ type: z.literal(SPEND_THRESHOLD), account: z.string(), timestamp: time, data: spend })
    .meta({ title: 'Account event', description: 'An account has reached the soft threshold of its spend limit.' }),
  Error: z.object({
    error: z.object({
      code: z.string(),
      message: z.string(),
      retry_after: count.optional().describe('Seconds, when that is known.'),
      details: details.optional(),
    }),
  }),
};

/** Open to fields that a later release adds. */
export function jsonSchemaOf(type: z.ZodType): Record<string, unknown> {
  const { $schema, ...schema } = z.toJSONSchema(type, { target: 'draft-7', io: 'input' });
  return schema;
}

export function ref(name: keyof typeof DOCUMENTS, description?: string): { $ref: string; description?: string } {
  return { $ref: `${name}#`, ...(description && { description }) };
}
