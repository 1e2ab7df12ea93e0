import { BATCH_INVOICES_MAX } from '@ksef-pipeline/engine/accounts/account';
import { invoiceFilter, PAGE_SIZE_MAX } from '@ksef-pipeline/engine/operate/filter';
import type { FastifySchema } from 'fastify';
import { IDEMPOTENCY_KEY_PATTERN, WAIT_MAX_SECONDS } from '../invoices/request.ts';
import { ref } from './documents.ts';

const tags = ['Invoices'];
const text = { type: 'string' };
const params = { type: 'object', properties: { id: text }, required: ['id'] };
const outcomeOrError = { anyOf: [ref('Outcome'), ref('Error')] };

export const REFUSED = { default: ref('Error', 'The request was refused.') };
export const PAGING = {
  limit: { type: 'integer', minimum: 1, maximum: PAGE_SIZE_MAX, default: 50 },
  cursor: { type: 'string', pattern: '^[ -~]+$', description: 'The `next` of the page before.' },
};

export function pageOf(name: string, items: object): object {
  const properties = { [name]: { type: 'array', items }, next: { type: ['string', 'null'] } };
  return { type: 'object', description: 'One page, newest first.', properties, required: [name, 'next'] };
}

function documentOf(...types: string[]): object {
  const content = Object.fromEntries(types.map((type) => [type, { schema: text }]));
  return { 200: { description: 'The document.', content }, ...REFUSED };
}

const headers = {
  type: 'object',
  properties: {
    'Idempotency-Key': {
      ...text,
      pattern: IDEMPOTENCY_KEY_PATTERN.source,
      description: 'A repeat gets the first answer.',
    },
    Prefer: { ...text, description: `\`wait=SECONDS\` waits for a final outcome, ${WAIT_MAX_SECONDS} s at most.` },
  },
};

export const SUBMIT_ONE: FastifySchema = {
  tags,
  operationId: 'submitInvoice',
  summary: 'Submit one invoice',
  description: 'With bare XML, give the fields as headers: `ksef-client-ref`, `ksef-urgent` and so on.',
  headers,
  body: { content: { 'application/json': { schema: ref('Event') }, 'application/xml': { schema: text } } },
  response: {
    200: ref('Outcome', 'The outcome is final.'),
    202: ref('Outcome', 'The invoice is stored and on its way.'),
    409: ref('Outcome', 'Other bytes were accepted under its number or client_ref.'),
    422: { ...outcomeOrError, description: 'The invoice is invalid, or a quota refused it.' },
    ...REFUSED,
  },
};

export const SUBMIT_BATCH: FastifySchema = {
  tags,
  operationId: 'submitBatch',
  summary: 'Submit many invoices',
  headers,
  body: {
    type: 'object',
    properties: { invoices: { type: 'array', items: ref('Event'), minItems: 1, maxItems: BATCH_INVOICES_MAX } },
    required: ['invoices'],
    additionalProperties: false,
  },
  response: {
    200: {
      type: 'object',
      description: 'A result for each invoice, in order.',
      properties: { results: { type: 'array', items: outcomeOrError } },
      required: ['results'],
    },
    ...REFUSED,
  },
};

/** They are only described here: the engine checks their values. */
const filters = Object.entries(invoiceFilter.omit({ account: true }).shape).map(([name, type]) => [
  name,
  { ...text, description: type.unwrap().description },
]);

export const LIST_INVOICES: FastifySchema = {
  tags,
  operationId: 'listInvoices',
  summary: "List the account's invoices",
  querystring: { type: 'object', properties: { ...Object.fromEntries(filters), ...PAGING } },
  response: { 200: pageOf('invoices', ref('Outcome')), ...REFUSED },
};

export const READ_OUTCOME: FastifySchema = {
  tags,
  operationId: 'readOutcome',
  summary: 'The outcome so far',
  params,
  response: { 200: ref('Outcome', 'The outcome.'), ...REFUSED },
};

export const READ_XML: FastifySchema = {
  tags,
  operationId: 'readXml',
  summary: "The invoice's bytes",
  params,
  response: documentOf('application/xml'),
};

export const READ_UPO: FastifySchema = {
  tags,
  operationId: 'readUpo',
  summary: "The session's UPO, unless it names invoices of others",
  params,
  response: documentOf('application/xml'),
};

export const READ_QR: FastifySchema = {
  tags,
  operationId: 'readQr',
  summary: 'A QR code to print',
  params,
  querystring: {
    type: 'object',
    properties: {
      code: {
        type: 'integer',
        enum: [1, 2],
        default: 1,
        description: '2 is the certificate code of an offline invoice.',
      },
      format: { ...text, enum: ['svg', 'png'], default: 'svg' },
    },
  },
  response: documentOf('image/svg+xml', 'image/png'),
};

export const READ_ACCOUNT: FastifySchema = {
  tags: ['Account'],
  operationId: 'readAccount',
  summary: 'The limits in force for this key',
  response: { 200: ref('Account', 'A null limit is off.'), ...REFUSED },
};
