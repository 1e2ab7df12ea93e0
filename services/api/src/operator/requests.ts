import { BadRequest, PAGE_SIZE_MAX } from '@ksef-pipeline/engine/operate/filter';
import type { FastifySchema } from 'fastify';
import { z } from 'zod';
import { jsonSchemaOf } from '../schemas/documents.ts';

interface Description {
  summary: string;
  /** What a 200 holds. */
  answer: string;
  query?: z.ZodType;
  body?: z.ZodType;
  type?: 'application/xml';
}

export const pageQuery = z.strictObject({
  limit: z.coerce.number().int().min(1).max(PAGE_SIZE_MAX).default(50),
  cursor: z.string().optional().describe('The `next` of the page before'),
});

/** A route's options: its entry in /openapi.json. */
export function described({ summary, answer, query, body, type }: Description): { schema: FastifySchema } {
  const content = { [type ?? 'application/json']: { schema: { type: type ? 'string' : 'object' } } };
  const schema = {
    summary,
    tags: ['Operator'],
    ...(query && { querystring: jsonSchemaOf(query) }),
    ...(body && { body: jsonSchemaOf(body) }),
    response: { 200: { description: answer, content } },
  };
  return { schema };
}

export function checked<T>(type: z.ZodType<T>, given: unknown): T {
  const result = type.safeParse(given);
  if (result.success) return result.data;
  const problems = result.error.issues.map(({ path, message }) => `${path.join('.') || 'request'}: ${message}`);
  throw new BadRequest(problems.join('; '));
}
