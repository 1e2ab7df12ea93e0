import { hash } from 'node:crypto';
import { z } from 'zod';
import { sha256 } from '../cryptography.ts';
import { empty, json, type Reply } from '../exchange.ts';
import { newReference, withChecksum } from '../identifiers.ts';
import { badRequest, Refusal } from '../refusal.ts';
import { type Call, type Route, readJson } from '../route.ts';
import { loginStatus, type Status } from '../statuses.ts';
import { timestamp } from '../time.ts';
import { bearerOf, loginOf } from './authorise.ts';
import { contextIdentifier } from './context.ts';
import type { Login, Owner } from './logins.ts';
import { publicKeyIdField, unwrap } from './public-keys.ts';
import { readSignedRequest } from './signed-request.ts';

const METHODS = {
  token: { method: 'Token', category: 'Token', code: 'token.ksef', displayName: 'KSeF token' },
  certificate: { method: 'QualifiedSeal', category: 'XadesSignature', code: 'xades', displayName: 'XAdES signature' },
};

const tokenRequest = z.object({
  challenge: z.string().length(36),
  contextIdentifier,
  encryptedToken: z.base64().min(1),
  publicKeyId: publicKeyIdField,
});

function challenge({ world, nowMs, ip }: Call): Reply {
  const issued = world.logins.newChallenge(nowMs);
  return json(200, { challenge: issued, timestamp: timestamp(nowMs), timestampMs: nowMs, clientIp: ip });
}

function startWithToken(call: Call): Reply {
  const { challenge, contextIdentifier: context, encryptedToken, publicKeyId } = readJson(call, tokenRequest);
  const plain = unwrap(call, { usage: 'KsefTokenEncryption', context: context.value, publicKeyId }, encryptedToken);
  const issuedAtMs = call.world.logins.spendChallenge(challenge);
  const [, token = '', statedMs] = /^(.+)\|(\d+)$/.exec(plain?.toString() ?? '') ?? [];
  const owner: Owner = { context, kind: 'token', proof: tokenReference(token) };
  if (!plain) return start(call, owner, token, 'The token could not be decrypted.');
  if (Number(statedMs) === issuedAtMs) return start(call, owner, token);
  return start(call, owner, token, "Encrypt the token, a vertical bar and the challenge's timestampMs.");
}

function tokenReference(token: string): string {
  const digits = hash('sha256', token).toUpperCase();
  const stated = /^20[2-9]\d{5}-EC-[0-9A-F]{10}-[0-9A-F]{10}-[0-9A-F]{2}(?=\|)/.exec(token)?.[0];
  return stated ?? withChecksum(`20260201-EC-${digits.slice(0, 10)}-${digits.slice(10, 20)}`);
}

function startWithSignature(call: Call): Reply {
  if (!call.headers['content-type']?.includes('xml')) throw new Refusal(415, 'Send the request as application/xml.');
  const { challenge, context, certificate } = readSignedRequest(call.body);
  call.world.logins.spendChallenge(challenge);
  const isInForce = Date.parse(certificate.validFrom) <= call.nowMs && call.nowMs <= Date.parse(certificate.validTo);
  const owner: Owner = { context, kind: 'certificate', proof: sha256(call.body) };
  return start(call, owner, certificate.fingerprint256, isInForce ? undefined : 'The certificate is not in force.');
}

function start(call: Call, owner: Owner, credential: string, defect?: string): Reply {
  const { world, nowMs } = call;
  const granted = world.credentials.permissionsOf(owner.kind, credential, owner.context.value);
  const login: Login = {
    ...owner,
    reference: newReference('AU', nowMs, world.random),
    credential,
    permissions: granted ?? [],
    startedAtMs: nowMs,
    status: loginStatus(100),
    isRedeemed: false,
  };
  const verdict = verdictOn(call, login, granted !== undefined, defect);
  world.logins.started++;
  world.timeline.schedule(nowMs + world.settings.loginMs, () => {
    login.status = verdict;
  });
  const authenticationToken = world.logins.issue('authentication', login, nowMs);
  return json(202, { referenceNumber: login.reference, authenticationToken });
}

function verdictOn({ world }: Call, login: Login, isKnown: boolean, defect?: string): Status {
  const wrongCredential = login.kind === 'token' ? 450 : 460;
  if (defect) return loginStatus(wrongCredential, defect);
  if (world.credentials.isRevoked(login.credential))
    return loginStatus(wrongCredential, `The ${login.kind} is revoked.`);
  if (!isKnown && login.kind === 'token') return loginStatus(450, 'The token is not known in this context.');
  if (login.permissions.length === 0) return loginStatus(415);
  const fault = world.faults.fire('login_failed', { context: login.context.value });
  return loginStatus(fault ? (fault.code ?? 550) : 200);
}

function status(call: Call): Reply {
  const login = loginOf(call, 'authentication');
  if (login.reference !== call.params[0]) throw badRequest(21304, 'This token belongs to another authentication.');
  const { method, ...authenticationMethodInfo } = METHODS[login.kind];
  return json(200, {
    startDate: timestamp(login.startedAtMs),
    authenticationMethod: method,
    authenticationMethodInfo,
    status: login.status,
    isTokenRedeemed: login.isRedeemed,
  });
}

function checkStanding({ world }: Call, login: Login): void {
  if (login.status.code !== 200) throw badRequest(21301, `The authentication has status ${login.status.code}.`);
  if (world.credentials.isRevoked(login.credential)) throw badRequest(21301, `The ${login.kind} is revoked.`);
}

function redeem(call: Call): Reply {
  const login = loginOf(call, 'authentication');
  checkStanding(call, login);
  if (login.isRedeemed) throw badRequest(21301, 'The tokens have already been collected.');
  login.isRedeemed = true;
  const { logins } = call.world;
  const accessToken = logins.issue('access', login, call.nowMs);
  return json(200, { accessToken, refreshToken: logins.issue('refresh', login, call.nowMs) });
}

function refresh(call: Call): Reply {
  const { faults, credentials, logins } = call.world;
  const login = loginOf(call, 'refresh');
  const context = login.context.value;
  if (faults.fire('refresh_token_revoked', { context })) login.status = loginStatus(425);
  checkStanding(call, login);
  login.permissions = credentials.permissionsOf(login.kind, login.credential, context) ?? [];
  return json(200, { accessToken: logins.issue('access', login, call.nowMs) });
}

/** Ends the refresh token. Access tokens last until they expire. */
function logOut(call: Call): Reply {
  const login = call.world.logins.find('refresh', bearerOf(call)) ?? loginOf(call, 'access');
  login.status = loginStatus(425);
  return empty(204);
}

export const loginRoutes: Route[] = [
  {
    on: 'GET /v2/security/public-key-certificates',
    access: 'anonymous',
    operation: 'public_keys',
    answer: ({ world }) => json(200, world.publicKeys.published()),
  },
  { on: 'POST /v2/auth/challenge', access: 'anonymous', operation: 'login', answer: challenge },
  { on: 'POST /v2/auth/ksef-token', access: 'anonymous', operation: 'login', answer: startWithToken },
  { on: 'POST /v2/auth/xades-signature', access: 'anonymous', operation: 'login', answer: startWithSignature },
  { on: 'POST /v2/auth/token/redeem', access: 'anonymous', operation: 'login', answer: redeem },
  { on: 'POST /v2/auth/token/refresh', access: 'anonymous', operation: 'refresh', answer: refresh },
  { on: 'DELETE /v2/auth/sessions/current', access: 'anonymous', operation: 'login', answer: logOut },
  { on: 'GET /v2/auth/{}', access: 'anonymous', operation: 'login', answer: status },
];
