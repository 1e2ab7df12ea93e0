import type { FastifySchema } from 'fastify';
import { PAGING, pageOf, REFUSED } from './routes.ts';

const tags = ['Webhooks'];
const name = { type: 'string', pattern: '^[ -~]+$' };
const state = { type: 'string', enum: ['pending', 'delivered', 'failed'] };
const queued = {
  200: { type: 'object', description: 'How many are due now.', properties: { queued: { type: 'integer' } } },
  ...REFUSED,
};

const delivery = {
  type: 'object',
  properties: {
    id: { type: 'string', description: 'Sent as `webhook-id`.' },
    webhook: name,
    state,
    attempts: { type: 'integer' },
    last_result: { type: ['string', 'null'] },
    queued_at: { type: 'string', format: 'date-time' },
    next_attempt_at: { type: ['string', 'null'], format: 'date-time' },
    message: { type: 'object' },
  },
};

function queryOf(properties: object): object {
  return { type: 'object', properties, additionalProperties: false };
}

export const LIST_DELIVERIES: FastifySchema = {
  tags,
  operationId: 'listDeliveries',
  summary: 'List deliveries',
  querystring: queryOf({ webhook: name, state, ...PAGING }),
  response: { 200: pageOf('deliveries', delivery), ...REFUSED },
};

export const REDELIVER_MANY: FastifySchema = {
  tags,
  operationId: 'redeliverMany',
  summary: 'Deliver again all that are in one state',
  querystring: queryOf({ webhook: name, state: { ...state, default: 'failed' } }),
  response: queued,
};

export const REDELIVER_ONE: FastifySchema = {
  tags,
  operationId: 'redeliverOne',
  summary: 'Deliver one message again',
  params: { type: 'object', properties: { id: name }, required: ['id'] },
  response: queued,
};
