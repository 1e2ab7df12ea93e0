import type { Access, AccessSetup } from './access.ts';
import { type Route, send } from './api.ts';
import type { CallOptions, CallResult, Place } from './call.ts';
import { encryptionInfo } from './encryption.ts';
import { unsent } from './exchange.ts';
import type { SessionKey } from './ksef.ts';

/** One operation's calls as a logged-in context. */
export interface Caller {
  call<T>(route: Route<T>): Promise<CallResult<T>>;
  /** For a request that hands KSeF a session key: the route's body gains the `encryption` field. */
  callWithKey<T>(key: SessionKey, route: Route<T> & { body: object }): Promise<CallResult<T>>;
}

/** Runs an operation, and finishes the place that came with it, used or not. */
export async function withCaller<T>(
  setup: AccessSetup,
  access: Access,
  options: CallOptions,
  operation: (caller: Caller) => Promise<CallResult<T>>,
): Promise<CallResult<T>> {
  const { place: given, ...rest } = options;
  const { signal } = options;
  let unused = given;

  function claimPlace(): { place?: Place } {
    const place = unused;
    unused = undefined;
    return place ? { place } : {};
  }

  async function call<R>(route: Route<R>): Promise<CallResult<R>> {
    for (let isRetry = false; ; isRetry = true) {
      const token = await access.token('call', signal);
      if (token.kind !== 'done') return token;
      const { result, httpStatus } = await send(setup, route, { ...rest, ...claimPlace(), bearer: token.value });
      if (result.kind === 'denied') access.distrust(token.value);
      if (httpStatus !== 401) return result;
      access.expire(token.value);
      if (isRetry) {
        access.distrust(token.value);
        return unsent(`${route.method} ${route.path} answered 401 to a token that KSeF had just issued`);
      }
    }
  }

  try {
    return await operation({
      call,
      callWithKey: (key, route) =>
        setup.publicKeys.withKey('SymmetricKeyEncryption', { meter: setup, signal }, (publicKey) =>
          call({ ...route, body: { ...route.body, encryption: encryptionInfo(publicKey, key) } }),
        ),
    });
  } finally {
    unused?.finish();
  }
}
