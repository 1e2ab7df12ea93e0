import { z } from 'zod';
import type { CallOptions, CallResult } from './call.ts';
import type { Caller } from './caller.ts';
import { done } from './exchange.ts';
import { json, parseJson } from './replies.ts';

export interface Permissions {
  /** Such as `InvoiceWrite` and `InvoiceRead`. */
  names: string[];
  /**
   * `login`: what the access token says of itself. `grants`: what was granted to the person or firm, where the token
   * says nothing. Grants leave out an owner's rights and the narrower ones of a KSeF token, so absence proves nothing.
   */
  source: 'login' | 'grants';
}

/** What a check of the set-up asks of KSeF. */
export interface KsefChecks {
  /** How far KSeF's clock is ahead of ours, give or take the time of one call. Needs no credentials. */
  clockSkewMs(options: CallOptions): Promise<CallResult<number>>;
  permissions(options: CallOptions): Promise<CallResult<Permissions>>;
}

const GRANTS_PATH = '/permissions/query/personal/grants';

const names = z.array(z.string());
/** The Ministry does not document this claim. It holds a list, or a list as JSON text. */
const claims = z.object({
  per: z.union([
    names,
    z
      .string()
      .transform((text) => parseJson(Buffer.from(text)))
      .pipe(names),
  ]),
});

const grants = z.object({ permissions: z.array(z.object({ permissionScope: z.string() })) }).transform(
  ({ permissions }): Permissions => ({
    names: [...new Set(permissions.map((it) => it.permissionScope))],
    source: 'grants',
  }),
);

export async function fetchPermissions({ call }: Caller, accessToken: string): Promise<CallResult<Permissions>> {
  const claimed = claims.safeParse(parseJson(Buffer.from(accessToken.split('.')[1] ?? '', 'base64url'))).data;
  if (claimed) return done({ names: claimed.per, source: 'login' });
  const body = { permissionState: 'Active' };
  return call({
    group: `other:${GRANTS_PATH}`,
    method: 'POST',
    path: `${GRANTS_PATH}?pageSize=100`,
    body,
    read: json(grants),
  });
}
