import type { Download } from '@ksef-pipeline/engine/sync/download-row';
import { ROLES } from '@ksef-pipeline/engine/sync/roles';

const text = { type: 'string' };
const textOrNull = { type: ['string', 'null'] };
const time = { type: 'string', format: 'date-time' };
const amount = { type: 'number' };
const flag = { type: 'boolean' };

const properties: Record<keyof Download, object> = {
  ksef_number: text,
  context: text,
  roles: { type: 'array', items: { enum: ROLES } },
  invoice_number: text,
  issue_date: { type: 'string', format: 'date' },
  received_at: { ...time, description: 'When it got its KSeF number, which in law is when the buyer received it' },
  stored_at: time,
  seller_nip: text,
  seller_name: textOrNull,
  buyer_id: textOrNull,
  buyer_name: textOrNull,
  net_amount: amount,
  vat_amount: { ...amount, description: 'In PLN, whatever the currency' },
  gross_amount: amount,
  currency: text,
  form: text,
  kind: text,
  invoicing_mode: { enum: ['online', 'offline', null] },
  self_billed: flag,
  has_attachment: flag,
  hash: text,
  has_xml: { ...flag, description: 'False while KSeF has listed the invoice and not yet given its XML' },
};

export const DOWNLOAD_SCHEMA = { type: 'object', properties, required: Object.keys(properties) };

export const PAGE_SCHEMA = {
  type: 'object',
  properties: {
    downloads: { type: 'array', items: DOWNLOAD_SCHEMA },
    next_cursor: { ...textOrNull, description: 'Null at the end. A page before the end may be short or empty' },
  },
  required: ['downloads', 'next_cursor'],
};
