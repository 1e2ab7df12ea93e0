import { sha256 } from './cryptography.ts';
import { Refusal } from './refusal.ts';
import type { Call } from './route.ts';
import { timestamp } from './time.ts';

/** A link into the storage that needs no token and no budget. Its query is escaped, so a client must not rewrite it. */
export function signedLink(call: Call, path: string, expiresAtMs: number): string {
  const expiry = timestamp(expiresAtMs);
  return `${call.url.origin}${path}?${new URLSearchParams({ se: expiry, sig: signature(call, path, expiry) })}`;
}

export function checkLink(call: Call): void {
  if (call.headers.authorization) throw new Refusal(401, 'A storage link takes no Authorization header.');
  const expiry = call.url.searchParams.get('se') ?? '';
  if (call.url.searchParams.get('sig') !== signature(call, call.url.pathname, expiry)) {
    throw new Refusal(403, "The link's signature is wrong.");
  }
  if (Date.parse(expiry) <= call.nowMs) throw new Refusal(403, 'The link has expired.');
}

function signature({ world }: Call, path: string, expiry: string): string {
  return sha256(`${world.settings.seed} ${path} ${expiry}`);
}
