import { readUpo } from '@ksef-pipeline/engine/archive/documents';
import { BATCH_STATES, type BatchDetail, listBatches, readBatch } from '@ksef-pipeline/engine/operate/batches';
import { readInvoiceDetail } from '@ksef-pipeline/engine/operate/detail';
import { invoiceFilter } from '@ksef-pipeline/engine/operate/filter';
import { searchInvoices } from '@ksef-pipeline/engine/operate/search';
import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { ApiError } from '../errors.ts';
import type { OperatorOptions } from './options.ts';
import { checked, described, pageQuery } from './requests.ts';

type ById = { Params: { id: string } };

const invoicesQuery = invoiceFilter.extend({
  ...pageQuery.shape,
  order: z.enum(['newest', 'oldest']).default('newest'),
});
const batchesQuery = pageQuery.extend({ seller: invoiceFilter.shape.seller, state: z.enum(BATCH_STATES).optional() });
const upoQuery = z.strictObject({ page: z.coerce.number().int().min(1).default(1) });

export function invoiceRoutes(app: FastifyInstance, { engine: { core } }: OperatorOptions): void {
  const search = described({
    summary: 'Search the invoices of every account',
    answer: '`invoices`, and `next`, which is null on the last page',
    query: invoicesQuery,
  });
  app.get('/invoices', search, async (request) => {
    const { limit, cursor, order, ...filter } = checked(invoicesQuery, request.query);
    return searchInvoices(core, filter, { limit, cursor, order });
  });

  const show = described({ summary: 'One invoice', answer: 'Its outcome and facts, its `batch` and its `history`' });
  app.get<ById>('/invoices/:id', show, async ({ params }) => {
    const invoice = await readInvoiceDetail(core, params.id);
    if (!invoice) throw new ApiError(404, 'not_found', 'No invoice has this id.');
    return invoice;
  });
}

export function batchRoutes(app: FastifyInstance, { engine: { core }, archive }: OperatorOptions): void {
  async function found(key: string): Promise<BatchDetail> {
    const batch = key.includes('\0') ? undefined : await readBatch(core, key);
    if (!batch) throw new ApiError(404, 'not_found', 'No batch has this id or session reference.');
    return batch;
  }

  const list = described({
    summary: 'The KSeF sessions of both lanes, the newest first',
    answer: '`batches`, and `next`, which is null on the last page',
    query: batchesQuery,
  });
  app.get('/batches', list, async (request) => {
    const { limit, cursor, ...criteria } = checked(batchesQuery, request.query);
    return listBatches(core, criteria, { limit, cursor });
  });

  const show = described({
    summary: "One batch, by its id or KSeF's session reference",
    answer: 'Its `timeline`, its `invoices` counted by status, and `upo_pages`',
  });
  app.get<ById>('/batches/:id', show, ({ params }) => found(params.id));

  const upo = described({
    summary: "A page of a batch's UPO",
    answer: 'The XML as KSeF gave it',
    query: upoQuery,
    type: 'application/xml',
  });
  app.get<ById>('/batches/:id/upo', upo, async ({ params, query }, reply) => {
    const { page } = checked(upoQuery, query);
    const { id, session_reference: reference } = await found(params.id);
    const xml = reference && (await readUpo({ ledger: core.ledger, archive }, reference))[page - 1];
    if (!xml) throw new ApiError(404, 'not_found', `This batch has no UPO with a page ${page}.`);
    reply.header('content-disposition', `attachment; filename="upo-${id}-${page}.xml"`);
    return reply.header('x-content-type-options', 'nosniff').type('application/xml').send(xml);
  });
}
