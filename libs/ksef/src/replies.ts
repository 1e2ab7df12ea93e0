import { z } from 'zod';
import type { CallResult } from './call.ts';
import { sha256 } from './encryption.ts';
import { done, type Reply, unknown } from './exchange.ts';

/** Turns a 2xx reply into a value. One that is malformed is `unknown`: the call may well have taken effect. */
export type Reader<T> = (reply: Reply, name: string) => CallResult<T>;

export const instantMs = z.string().transform(Date.parse).pipe(z.number());

/** KSeF leaves a field out or sends null, as it pleases. */
export function orNull<T extends z.ZodType>(schema: T): z.ZodType<NonNullable<z.output<T>> | null> {
  return schema.nullish().transform((value) => value ?? null);
}

export const texts = z
  .array(z.string())
  .nullish()
  .transform((values) => values ?? []);

export const statusInfo = z.object({ code: z.int(), description: z.string().catch(''), details: texts });

export const reference = z.string().min(1);

export function parseJson(bytes: Buffer): unknown {
  try {
    return JSON.parse(bytes.toString());
  } catch {
    return undefined;
  }
}

export function json<T>(schema: z.ZodType<T>): Reader<T> {
  return (reply, name) => {
    const parsed = schema.safeParse(parseJson(reply.body));
    if (parsed.success) return done(parsed.data);
    const field = parsed.error.issues[0]?.path.join('.');
    return unknown(`${name} answered ${reply.status} with ${field ? `a bad "${field}"` : 'a body that is not KSeF’s'}`);
  };
}

/** A firewall's page comes with 200, so no other status counts. */
export function noContent(expected: 201 | 204): Reader<void> {
  return ({ status }, name) => (status === expected ? done(undefined) : unknown(`${name} answered ${status}`));
}

/** A UPO or an invoice, proven whole by the hash that comes with it. */
export const hashedDocument: Reader<Buffer> = ({ status, headers, body }, name) =>
  headers['x-ms-meta-hash'] === sha256(body)
    ? done(body)
    : unknown(`${name} answered ${status} with a body that does not match its x-ms-meta-hash`);
