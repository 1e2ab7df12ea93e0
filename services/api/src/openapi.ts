import swagger from '@fastify/swagger';
import type { FastifyInstance } from 'fastify';
import { DOCUMENTS, jsonSchemaOf } from './schemas/documents.ts';

/** Describes every route that is added after it, but for those with `schema.hide`. */
export async function describeRoutes(app: FastifyInstance): Promise<void> {
  for (const [$id, type] of Object.entries(DOCUMENTS)) app.addSchema({ $id, ...jsonSchemaOf(type) });
  await app.register(swagger, {
    openapi: {
      openapi: '3.1.0',
      info: { title: 'ksef-pipeline', version: '1', description: "Registers invoices with Poland's KSeF." },
      components: { securitySchemes: { key: { type: 'http', scheme: 'bearer' } } },
    },
    refResolver: { buildLocalReference: (schema) => String(schema.$id) },
    transform({ schema, url, route }) {
      const { scope = 'operate' } = route.config ?? {};
      const security = scope === 'public' ? [] : [{ key: scope === 'any' ? [] : [scope] }];
      return { url, schema: { ...schema, security } };
    },
  });
  app.get('/openapi.json', { config: { scope: 'public' }, schema: { hide: true } }, async () => app.swagger());
}
