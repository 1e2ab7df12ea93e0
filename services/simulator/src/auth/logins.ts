import { newReference } from '../identifiers.ts';
import type { Settings } from '../options.ts';
import { badRequest } from '../refusal.ts';
import type { SeededRandom } from '../seeded-random.ts';
import type { Status } from '../statuses.ts';
import { DAY_MS, MINUTE_MS, timestamp } from '../time.ts';
import type { Timeline } from '../timeline.ts';
import type { Context } from './context.ts';
import type { CredentialKind, Permission } from './credentials.ts';

const CHALLENGE_MS = 10 * MINUTE_MS;

/** Who opened a session, as its UPO names them. */
export interface Owner {
  context: Context;
  kind: CredentialKind;
  /** The token's reference, or the hash of the signed request. */
  proof: string;
}

export interface Login extends Owner {
  reference: string;
  credential: string;
  permissions: Permission[];
  startedAtMs: number;
  status: Status;
  isRedeemed: boolean;
}

type TokenUse = 'authentication' | 'access' | 'refresh';

/** Challenges and bearer tokens, each forgotten when it expires. */
export class Logins {
  started = 0;
  readonly #challenges = new Map<string, number>();
  readonly #tokens = new Map<string, Login>();
  readonly #lifetimesMs: Record<TokenUse, number>;

  constructor(
    settings: Settings,
    private readonly random: SeededRandom,
    private readonly timeline: Timeline,
  ) {
    this.#lifetimesMs = { authentication: 45 * MINUTE_MS, access: settings.accessTokenMs, refresh: 7 * DAY_MS };
  }

  newChallenge(nowMs: number): string {
    const challenge = newReference('CR', nowMs, this.random);
    this.#challenges.set(challenge, nowMs);
    this.timeline.schedule(nowMs + CHALLENGE_MS, () => this.#challenges.delete(challenge));
    return challenge;
  }

  /** A challenge serves once. Gives the time at which it was issued. */
  spendChallenge(challenge: string): number {
    const issuedAtMs = this.#challenges.get(challenge);
    if (issuedAtMs === undefined) throw badRequest(21111, 'The challenge is unknown, spent or over 10 minutes old.');
    this.#challenges.delete(challenge);
    return issuedAtMs;
  }

  /** Shaped as a JWT, since clients read its expiry, context and permissions. */
  issue(use: TokenUse, login: Login, nowMs: number): { token: string; validUntil: string } {
    const expiresAtMs = nowMs + this.#lifetimesMs[use];
    const { type: cit, value: civ } = login.context;
    const per = use === 'access' ? JSON.stringify(login.permissions) : undefined;
    const claims = { typ: use, cit, civ, per, exp: Math.floor(expiresAtMs / 1000) };
    const token = [JSON.stringify({ alg: 'HS256', typ: 'JWT' }), JSON.stringify(claims), this.random.hex(32)]
      .map((segment) => Buffer.from(segment).toString('base64url'))
      .join('.');
    this.#tokens.set(`${use} ${token}`, login);
    this.timeline.schedule(expiresAtMs, () => this.expire(use, token));
    return { token, validUntil: timestamp(expiresAtMs) };
  }

  find(use: TokenUse, token: string): Login | undefined {
    return this.#tokens.get(`${use} ${token}`);
  }

  expire(use: TokenUse, token: string): void {
    this.#tokens.delete(`${use} ${token}`);
  }
}
