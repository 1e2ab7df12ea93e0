import type { Download } from '@ksef-pipeline/engine/sync/download-row';
import { z } from 'zod';
import { DOCUMENTS, jsonSchemaOf } from './documents.ts';

const text = z.string();
const time = text.meta({ format: 'date-time' });

const download = z
  .object({
    ksef_number: text,
    context: text,
    roles: z.array(z.enum(['seller', 'buyer', 'third_party', 'authorized'])),
    invoice_number: text,
    issue_date: text.meta({ format: 'date' }),
    received_at: time.describe('When it got its KSeF number.'),
    stored_at: time,
    seller_nip: text,
    seller_name: text.nullable(),
    buyer_id: text.nullable(),
    buyer_name: text.nullable(),
    net_amount: z.number(),
    vat_amount: z.number().describe('In PLN, whatever the currency.'),
    gross_amount: z.number(),
    currency: text,
    form: text,
    kind: text,
    invoicing_mode: z.enum(['online', 'offline']).nullable(),
    self_billed: z.boolean(),
    has_attachment: z.boolean(),
    hash: text,
    has_xml: z.boolean(),
  })
  .meta({ title: 'Download', description: 'An invoice that was downloaded from KSeF.' }) satisfies z.ZodType<Download>;

const PAYLOADS = {
  event: DOCUMENTS.Event,
  outcome: DOCUMENTS.Outcome,
  'account-event': DOCUMENTS.AccountEvent,
  download,
};

interface Topic {
  /** Null where there is no default name. */
  address: string | null;
  setting: string;
  action: 'send' | 'receive';
  about: string;
  /** Left out where the value is any bytes. */
  payload?: keyof typeof PAYLOADS;
  headers?: string[];
}

/** The files of docs/schemas, by name. */
export function topicFiles(topics: Record<string, Topic>): Record<string, object> {
  const schemas = Object.entries(PAYLOADS).map(([name, type]) => [
    `${name}.schema.json`,
    { $schema: 'http://json-schema.org/draft-07/schema#', ...jsonSchemaOf(type) },
  ]);
  return { 'asyncapi.json': asyncApi(topics), ...Object.fromEntries(schemas) };
}

function asyncApi(topics: Record<string, Topic>): object {
  const each = (make: (topic: Topic, name: string) => object) =>
    Object.fromEntries(Object.entries(topics).map(([name, topic]) => [name, make(topic, name)]));
  return {
    asyncapi: '3.0.0',
    info: { title: 'ksef-pipeline', version: '1', description: 'The Kafka topics that the pipeline reads and writes.' },
    defaultContentType: 'application/json',
    channels: each((topic) => ({
      address: topic.address,
      description: `${topic.about} Named by ${topic.setting}.`,
      messages: { record: messageOf(topic) },
    })),
    operations: each(({ action }, name) => ({ action, channel: { $ref: `#/channels/${name}` } })),
  };
}

function messageOf({ payload, headers }: Topic): object {
  const properties = headers && Object.fromEntries(headers.map((name) => [name, { type: 'string' }]));
  return {
    ...(payload ? { payload: { $ref: `./${payload}.schema.json` } } : { contentType: 'application/octet-stream' }),
    ...(properties && { headers: { type: 'object', properties } }),
  };
}
