import type { Caller } from '@ksef-pipeline/engine/accounts/login';
import type { Storage } from '@ksef-pipeline/engine/archive/documents';
import { downloadQuery, findDownload, searchDownloads } from '@ksef-pipeline/engine/sync/search';
import type { FastifyPluginAsync, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { ApiError } from '../errors.ts';
import { DOWNLOAD_SCHEMA, PAGE_SCHEMA } from './schemas.ts';

type ByNumber = { Params: { ksef_number: string } };

const config = { scope: 'read' } as const;
const tags = ['downloads'];
const params = { type: 'object', properties: { ksef_number: { type: 'string', pattern: '^[\\w-]{1,64}$' } } };

/** What `sync` has stored. No route calls KSeF. */
export function downloadRoutes({ ledger, archive }: Storage): FastifyPluginAsync {
  async function found({ params, caller }: FastifyRequest<ByNumber>) {
    const one = await findDownload(ledger, params.ksef_number, contextsOf(caller));
    if (one) return one;
    throw new ApiError(404, 'not_found', 'No invoice with this KSeF number has been downloaded for your sellers.');
  }

  return async (app) => {
    const querystring = z.toJSONSchema(downloadQuery, { io: 'input', target: 'draft-7' });
    const search = { summary: 'Search the downloaded invoices', tags, querystring, response: { 200: PAGE_SCHEMA } };
    app.get('/v1/downloads', { config, schema: search }, (request) =>
      searchDownloads(ledger, downloadQuery.parse(request.query), contextsOf(request.caller)),
    );

    const show = { summary: 'One downloaded invoice', tags, params, response: { 200: DOWNLOAD_SCHEMA } };
    app.get<ByNumber>('/v1/downloads/:ksef_number', { config, schema: show }, async (request) => {
      return (await found(request)).download;
    });

    const xml = { summary: "A downloaded invoice's XML, byte for byte", tags, params };
    app.get<ByNumber>('/v1/downloads/:ksef_number/xml', { config, schema: xml }, async (request, reply) => {
      const { download, readXml } = await found(request);
      const bytes = await readXml(archive);
      if (!bytes) throw new ApiError(404, 'not_found', 'KSeF lists this invoice and has not given its XML yet.');
      // A stranger wrote it, so no browser may show it as a page of ours.
      reply.header('content-disposition', `attachment; filename="${download.ksef_number}.xml"`);
      return reply.header('x-content-type-options', 'nosniff').type('application/xml').send(bytes);
    });
  };
}

/** Undefined is every context. A test key sees no real invoice. */
function contextsOf({ key, account }: Caller): string[] | undefined {
  if (key.mode === 'test') return [];
  return key.scopes.includes('operate') || account.sellers === 'all' ? undefined : account.sellers;
}
