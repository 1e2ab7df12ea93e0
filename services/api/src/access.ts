import type { Accounts } from '@ksef-pipeline/engine/accounts/account';
import type { Scope } from '@ksef-pipeline/engine/accounts/keys';
import { type Caller, createLogin } from '@ksef-pipeline/engine/accounts/login';
import { RequestRate } from '@ksef-pipeline/engine/quota/request-rate';
import type { Core } from '@ksef-pipeline/engine/setup';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { inRanges } from './address-ranges.ts';
import { ApiError, secondsUntil } from './errors.ts';

declare module 'fastify' {
  interface FastifyContextConfig {
    /** What a key needs for this route: a scope, `any` key, or none. A route that does not say needs `operate`. */
    scope?: Scope | 'any' | 'public';
  }
  interface FastifyRequest {
    /** Set on every route that is not public. */
    caller: Caller;
  }
}

type Hook = (request: FastifyRequest, reply: FastifyReply) => Promise<void>;

const ADDRESS_LENGTH_MAX = 64;

/** Runs before a body is read: failed logins, then the key, its rate and its scope. */
export function guardAccess(core: Core, accounts: Accounts, loginExempt: string[]): Hook {
  const logIn = createLogin(core, accounts);
  const rate = new RequestRate(core);
  const isExempt = inRanges(loginExempt);

  async function identify(request: FastifyRequest): Promise<Caller> {
    const key = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '')?.[1];
    if (!key) throw new ApiError(401, 'unauthorized', 'Send an API key in the header "Authorization: Bearer KEY".');
    const address = (request.ip ?? '').slice(0, ADDRESS_LENGTH_MAX);
    const login = await logIn({ key, address: isExempt(address) ? undefined : address });
    if (login.kind === 'known') return login.caller;
    if (login.kind === 'unknown') {
      throw new ApiError(401, 'unauthorized', 'The key is unknown or revoked, or its account has been removed.');
    }
    const retry_after = secondsUntil(login.untilMs, core.clock.nowMs());
    const message = `Too many failed logins from ${address}. Find what still uses an old key there.`;
    throw new ApiError(429, 'rate_limited', message, { retry_after });
  }

  function limitRate({ key, account }: Caller, reply: FastifyReply): void {
    const verdict = rate.take(key.id, account.apiRps);
    if (!verdict) return;
    reply.header('x-ratelimit-limit', account.apiRps);
    reply.header('x-ratelimit-remaining', verdict.remaining);
    reply.header('x-ratelimit-reset', 1);
    if (verdict.isAllowed) return;
    const message = `This key may make ${account.apiRps} requests a second. Slow down, or send batches.`;
    throw new ApiError(429, 'rate_limited', message, { retry_after: 1 });
  }

  return async (request, reply) => {
    const { scope = 'operate' } = request.routeOptions.config;
    if (scope === 'public' || request.is404) return;
    request.caller = await identify(request);
    reply.header('cache-control', 'no-store');
    limitRate(request.caller, reply);
    const { scopes } = request.caller.key;
    if (scope !== 'any' && !scopes.includes(scope) && !(scope === 'read' && scopes.includes('operate'))) {
      throw new ApiError(403, 'forbidden', `This route needs a key with the ${scope} scope.`);
    }
  };
}
