import { z } from 'zod';
import type { Permission } from './auth/credentials.ts';
import type { Login } from './auth/logins.ts';
import type { Reply } from './exchange.ts';
import type { Operation } from './faults/catalogue.ts';
import type { LimitGroup } from './limits/rate-limits.ts';
import { badRequest } from './refusal.ts';
import type { World } from './world.ts';

export interface Call {
  world: World;
  nowMs: number;
  url: URL;
  /** The values of the path's `{}` placeholders, in order. */
  params: [string, string];
  headers: Record<string, string | undefined>;
  body: Buffer;
  ip: string;
}

export interface AuthorisedCall extends Call {
  login: Login;
}

interface RouteBase {
  /** A method and a path, such as `GET /v2/sessions/{}`. */
  on: string;
}

/** Needs an access token, and is metered per context. */
export interface ProtectedRoute extends RouteBase {
  access: 'token';
  operation: Operation;
  group: LimitGroup;
  needs?: Permission;
  answer(call: AuthorisedCall): Reply | Promise<Reply>;
}

/** `anonymous` is metered per address, `link` needs a signed URL, and `outside` is no part of KSeF. */
interface OpenRoute extends RouteBase {
  access: 'anonymous' | 'link' | 'outside';
  operation?: Operation;
  answer(call: Call): Reply | Promise<Reply>;
}

export type Route = ProtectedRoute | OpenRoute;

export const sha256Field = z.base64().length(44);

export function readInput<T>(schema: z.ZodType<T>, input: unknown): T {
  const result = schema.safeParse(input);
  if (!result.success) throw badRequest(21405, z.prettifyError(result.error));
  return result.data;
}

export function readJson<T>(call: Call, schema: z.ZodType<T>): T {
  let value: unknown;
  try {
    value = JSON.parse(call.body.toString());
  } catch {
    throw badRequest(21405, 'The body is not JSON.');
  }
  return readInput(schema, value);
}

export function readQuery<T>(call: Call, schema: z.ZodType<T>): T {
  return readInput(schema, Object.fromEntries(call.url.searchParams));
}

export const reading = { access: 'token', needs: 'InvoiceRead' } as const;
export const writing = { access: 'token', needs: 'InvoiceWrite' } as const;
