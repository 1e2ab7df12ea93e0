import type { Desk } from '@ksef-pipeline/engine/accounts/desk';
import type { Caller } from '@ksef-pipeline/engine/accounts/login';
import { qrImage } from '@ksef-pipeline/engine/accounts/qr';
import { idOf, type PageRequest, parseFilter } from '@ksef-pipeline/engine/operate/filter';
import type { Outcome } from '@ksef-pipeline/engine/outcome/outcome';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { ApiError } from '../errors.ts';
import { LIST_INVOICES, READ_OUTCOME, READ_QR, READ_UPO, READ_XML } from '../schemas/routes.ts';

interface ById {
  Params: { id: string };
}

interface QrQuery {
  Querystring: { code: 1 | 2; format: 'svg' | 'png' };
}

export function readRoutes(app: FastifyInstance, deskOf: (caller: Caller) => Desk): void {
  const config = { scope: 'read' as const };

  async function find({ caller, params }: FastifyRequest<ById>): Promise<Outcome> {
    const id = idOf(params.id);
    const outcome = id === undefined ? undefined : await deskOf(caller).find(caller, id);
    if (!outcome) throw new ApiError(404, 'not_found', 'This account has no invoice with that id.');
    return outcome;
  }

  app.get<{ Querystring: PageRequest }>(
    '/v1/invoices',
    { config, schema: LIST_INVOICES },
    async ({ caller, query }) => {
      const { limit, cursor, ...filter } = query;
      return deskOf(caller).list(caller, parseFilter(filter), { limit, cursor });
    },
  );

  app.get<ById>('/v1/invoices/:id', { config, schema: READ_OUTCOME }, find);

  app.get<ById>('/v1/invoices/:id/xml', { config, schema: READ_XML }, async (request, reply) => {
    const xml = await deskOf(request.caller).xml(request.caller, await find(request));
    if (!xml) throw absent('The input held no readable invoice, or its content has been purged.');
    return sendDocument(reply, 'application/xml', xml);
  });

  app.get<ById>('/v1/invoices/:id/upo', { config, schema: READ_UPO }, async (request, reply) => {
    const upo = await deskOf(request.caller).upo(request.caller, await find(request));
    if (!upo) throw absent("There is no UPO here. It comes once the invoice is accepted and KSeF's session is closed.");
    if (upo !== 'shared') return sendDocument(reply, 'application/xml', upo);
    const message =
      "The session's UPO also names invoices that are not this account's. " +
      'An operator can get one for this invoice alone with `invoices export`.';
    throw new ApiError(403, 'upo_shared', message);
  });

  app.get<ById & QrQuery>('/v1/invoices/:id/qr', { config, schema: READ_QR }, async (request, reply) => {
    const { code, format } = request.query;
    const image = await qrImage(await find(request), code, format);
    if (image) return sendDocument(reply, format === 'png' ? 'image/png' : 'image/svg+xml', image);
    throw absent(
      code === 1
        ? 'An invalid invoice has no QR code.'
        : 'Only an offline invoice has QR code II, and only if its seller has an offline certificate.',
    );
  });
}

function absent(message: string): ApiError {
  return new ApiError(404, 'no_document', message);
}

/** A producer's bytes must never run as a page of this origin, which the console shares. */
function sendDocument(reply: FastifyReply, type: string, content: string | Uint8Array): FastifyReply {
  reply.header('content-security-policy', "sandbox; default-src 'none'").header('x-content-type-options', 'nosniff');
  return reply.type(type).send(content);
}
