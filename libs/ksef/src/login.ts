import { z } from 'zod';
import { beforeCall, sendAnonymous } from './anonymous.ts';
import { type Answer, type Api, path } from './api.ts';
import type { CallResult } from './call.ts';
import type { Context, Credentials } from './credentials.ts';
import { encryptFor, type PublicKey } from './encryption.ts';
import { done, unknown } from './exchange.ts';
import { quote } from './failure.ts';
import { loginDenial } from './login-denials.ts';
import type { PublicKeys } from './public-keys.ts';
import { instantMs, json, reference, statusInfo } from './replies.ts';

export interface LoginSetup extends Api {
  context: Context;
  publicKeys: PublicKeys;
}

const tokenInfo = z.object({ token: z.string().min(1), validUntil: instantMs });
const challengeReply = z.object({ challenge: z.string().min(1), timestampMs: z.int() });
const startReply = z.object({ referenceNumber: reference, authenticationToken: tokenInfo });

/** `validUntil` is on KSeF's clock. */
type Token = z.infer<typeof tokenInfo>;

export interface Login {
  accessToken: Token;
  refreshToken: Token;
  /** How far KSeF's clock is ahead of ours. */
  skewMs: number;
}

type Challenge = z.infer<typeof challengeReply> & { skewMs: number };
type Started = z.infer<typeof startReply> & { skewMs: number };

const POLL_FIRST_MS = 20;
const POLL_MAX_MS = 2000;
/** KSeF checks a qualified certificate with its issuer, which can be slow. */
const VERDICT_WAIT_MAX_MS = 120_000;

/** A full login. Its failure is `denied`, `throttled`, or `unknown` and unsent. */
export async function logIn(
  setup: LoginSetup,
  credentials: Credentials,
  signal: AbortSignal,
): Promise<CallResult<Login>> {
  const started = await start(setup, credentials, signal);
  const result = started.kind === 'done' ? await complete(setup, started.value, signal) : started;
  if (result.kind === 'done') return result;
  const denial = result.kind === 'refused' ? loginDenial(result.code, result.message) : undefined;
  return denial ?? beforeCall('Could not log in', result);
}

export async function refresh(
  api: Api,
  { refreshToken }: Login,
  signal: AbortSignal,
): Promise<Answer<{ accessToken: Token }>> {
  const read = json(z.object({ accessToken: tokenInfo }));
  return sendAnonymous(
    api,
    { method: 'POST', path: '/auth/token/refresh', read },
    { signal, bearer: refreshToken.token },
  );
}

export async function fetchChallenge(api: Api, signal: AbortSignal): Promise<CallResult<Challenge>> {
  const route = { method: 'POST', path: '/auth/challenge', read: json(challengeReply) } as const;
  const { result } = await sendAnonymous(api, route, { signal });
  if (result.kind !== 'done') return result;
  return done({ ...result.value, skewMs: result.value.timestampMs - api.clock.nowMs() });
}

async function start(setup: LoginSetup, credentials: Credentials, signal: AbortSignal): Promise<CallResult<Started>> {
  if ('certificate' in credentials) {
    const { signLoginRequest } = await import('./xades.ts');
    return answerChallenge(setup, '/auth/xades-signature', signal, ({ challenge, timestampMs }) =>
      signLoginRequest({ challenge, context: setup.context, signedAtMs: timestampMs }, credentials.certificate),
    );
  }
  return setup.publicKeys.withKey('KsefTokenEncryption', { meter: setup, signal }, async (key) => {
    if (Buffer.byteLength(credentials.token) > tokenBytesMax(key)) {
      return {
        kind: 'denied',
        reason: 'credentials',
        message: 'The token is too long to be a KSeF token. Set a valid token.',
      };
    }
    return answerChallenge(setup, '/auth/ksef-token', signal, ({ challenge, timestampMs }) => ({
      challenge,
      contextIdentifier: { type: setup.context.type, value: setup.context.value },
      encryptedToken: encryptFor(key, Buffer.from(`${credentials.token}|${timestampMs}`)),
      publicKeyId: key.id,
    }));
  });
}

/** What one RSA block holds beside OAEP's 66 bytes and the 14 of the timestamp. */
function tokenBytesMax({ key }: PublicKey): number {
  return (key.asymmetricKeyDetails?.modulusLength ?? 0) / 8 - 66 - 14;
}

async function answerChallenge(
  api: Api,
  route: string,
  signal: AbortSignal,
  answer: (challenge: Challenge) => object | string,
): Promise<CallResult<Started>> {
  const challenge = await fetchChallenge(api, signal);
  if (challenge.kind !== 'done') return challenge;
  const body = answer(challenge.value);
  const { result } = await sendAnonymous(
    api,
    { method: 'POST', path: route, body, read: json(startReply) },
    { signal },
  );
  return result.kind === 'done' ? done({ ...result.value, skewMs: challenge.value.skewMs }) : result;
}

async function complete(api: Api, started: Started, signal: AbortSignal): Promise<CallResult<Login>> {
  const verdict = await awaitVerdict(api, started, signal);
  if (verdict.kind !== 'done') return verdict;
  const read = json(z.object({ accessToken: tokenInfo, refreshToken: tokenInfo }));
  const bearer = started.authenticationToken.token;
  const { result } = await sendAnonymous(api, { method: 'POST', path: '/auth/token/redeem', read }, { signal, bearer });
  return result.kind === 'done' ? done({ ...result.value, skewMs: started.skewMs }) : result;
}

async function awaitVerdict(api: Api, started: Started, signal: AbortSignal): Promise<CallResult<void>> {
  const deadlineMs = api.clock.nowMs() + VERDICT_WAIT_MAX_MS;
  for (let waitMs = POLL_FIRST_MS; api.clock.nowMs() < deadlineMs; waitMs = Math.min(waitMs * 2, POLL_MAX_MS)) {
    const result = await fetchStatus(api, started, signal);
    if (result.kind !== 'done') return result;
    const { status } = result.value;
    if (status.code === 200) return done(undefined);
    if (status.code > 200) return { kind: 'refused', code: status.code, message: quote(status) };
    await api.clock.sleep(waitMs, signal);
  }
  return unknown(`KSeF gave no verdict within ${VERDICT_WAIT_MAX_MS / 1000} s`);
}

async function fetchStatus(api: Api, { referenceNumber, authenticationToken }: Started, signal: AbortSignal) {
  const read = json(z.object({ status: statusInfo }));
  const ask = (route: string) =>
    sendAnonymous(api, { method: 'GET', path: route, read }, { signal, bearer: authenticationToken.token });
  const answer = await ask(path`/auth/${referenceNumber}`);
  // The Ministry retires this route on 2027-06-15, and its successor is not yet in every environment.
  const isRetired = answer.httpStatus === 404 || answer.httpStatus === 410;
  return (isRetired ? await ask(path`/auth/rev2/${referenceNumber}`) : answer).result;
}
