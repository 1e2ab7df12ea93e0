import { z } from 'zod';
import { badRequest } from './refusal.ts';
import { type Call, readQuery } from './route.ts';

export function pageSizeField(max: number): z.ZodType<number> {
  return z.coerce.number().int().min(10).max(max).default(10);
}

const listQuery = z.object({ pageSize: pageSizeField(1000) });

/** The page after the call's continuation token. Positions are those of `items`, so hidden ones shift nothing. */
export function pageOf<T>(
  call: Call,
  items: readonly T[],
  isShown: (item: T) => boolean,
): { page: T[]; continuationToken?: string } {
  const size = Math.min(readQuery(call, listQuery).pageSize, call.world.settings.listPageSizeMax);
  const page: T[] = [];
  for (let position = startOf(call); position < items.length; position++) {
    const item = items[position] as T;
    if (!isShown(item)) continue;
    if (page.length === size) return { page, continuationToken: Buffer.from(`at:${position}`).toString('base64') };
    page.push(item);
  }
  return { page };
}

function startOf({ headers }: Call): number {
  const token = headers['x-continuation-token'];
  if (!token) return 0;
  const match = /^at:(\d+)$/.exec(Buffer.from(token, 'base64').toString());
  if (!match) throw badRequest(21418, 'Send the token of the previous page unchanged.');
  return Number(match[1]);
}
