import { z } from 'zod';
import { S3_URL_PATTERN } from './event.ts';
import { BODY_FIELDS, CLIENT_REF_LENGTH_MAX, HASH_PATTERN } from './event-fields.ts';

/**
 * The event as JSON Schema, OpenAPI and AsyncAPI describe it. `readEvent` does not load zod, which would slow
 * every worker's start; a test holds the two together.
 */
export const eventSchema = z
  .looseObject({
    xml: z.string().nullish().describe('The invoice as text. Give exactly one of xml, xml_base64 and xml_s3.'),
    xml_base64: z.string().nullish().meta({ description: "The invoice's bytes.", contentEncoding: 'base64' }),
    xml_s3: z
      .string()
      .refine((url) => url === '' || S3_URL_PATTERN.test(url))
      .nullish()
      .describe('An s3://bucket/key URL under a configured prefix, for an invoice too big for the broker.'),
    client_ref: z
      .union([z.string().max(CLIENT_REF_LENGTH_MAX), z.int()])
      .nullish()
      .describe("The producer's own id, unique within its account and seller."),
    urgent: z.boolean().nullish().describe('Someone is waiting for the number: use the online lane.'),
    offline: z.boolean().nullish().describe('The invoice was issued in an offline mode.'),
    offline_fallback: z
      .boolean()
      .nullish()
      .describe('With urgent: if no number comes within the wait, answer with both QR links and send as offline.'),
    context: z
      .string()
      .nullish()
      .describe(
        'Whose credentials to use: a NIP, NIP-12345 or NIP-DE123456789. ' +
          "Default: the seller's NIP; the buyer's for self-billing and FA_RR.",
      ),
    corrects_hash: z
      .string()
      .regex(HASH_PATTERN)
      .nullish()
      .describe('Makes it a technical correction of the rejected offline invoice with this SHA-256, in base64.'),
  })
  .refine((event) => BODY_FIELDS.filter((name) => event[name]).length === 1, `Give one of ${BODY_FIELDS.join(', ')}`)
  .meta({
    title: 'Invoice event',
    description: 'One invoice to register. Other fields are ignored, unless they look like one of these misspelt.',
    examples: [{ client_ref: 'order-1042', xml: '<?xml version="1.0" encoding="UTF-8"?><Faktura ...' }],
  });
