import type { X509Certificate } from 'node:crypto';
import { beforeCall } from './anonymous.ts';
import type { CallFailure, CallResult } from './call.ts';
import { expiryWarning } from './certificate.ts';
import type { Credentials } from './credentials.ts';
import { describeError, done } from './exchange.ts';
import { type Login, type LoginSetup, logIn, refresh } from './login.ts';
import { SingleFlight } from './single-flight.ts';
import { DAY_MS } from './time-units.ts';

export interface AccessSetup extends LoginSetup {
  /** Read anew for each full login. A rejection makes the call `denied`, with the error's message. */
  credentials: () => Promise<Credentials>;
}

/** Times are on our clock. */
interface Grant {
  login: Login;
  issuedAtMs: number;
  expiresAtMs: number;
  /** A renewal failed while the token was still good, so the next waits until then. */
  restUntilMs: number;
  isRefreshable: boolean;
}

/** The share of a token's life after which it is renewed: sooner when no call is waiting for it. */
const RENEW_AT = { call: 0.85, ahead: 0.65 };
const RENEW_REST_MS = 15_000;
/** Credentials that KSeF denied are not shown to it again any sooner. */
const DENIAL_REST_MS = 30_000;
const EXPIRY_MARGIN_MS = 5000;
const WARNING_INTERVAL_MS = DAY_MS;

/** One context's access token: renewed early, by one caller at a time. */
export class Access {
  readonly #setup: AccessSetup;
  readonly #renewal = new SingleFlight<CallResult<string>>();
  #grant: Grant | undefined;
  #denial: { identity: string; failure: CallFailure; untilMs: number } | undefined;
  #certificate: X509Certificate | undefined;
  #warnAtMs = 0;

  constructor(setup: AccessSetup) {
    this.#setup = setup;
  }

  async token(purpose: keyof typeof RENEW_AT, signal: AbortSignal): Promise<CallResult<string>> {
    const grant = this.#grant;
    if (grant && this.#isLive(grant)) {
      const renewAtMs = grant.issuedAtMs + (grant.expiresAtMs - grant.issuedAtMs) * RENEW_AT[purpose];
      const dueAtMs = Math.max(grant.isRefreshable ? renewAtMs : 0, grant.restUntilMs);
      if (this.#setup.clock.nowMs() < dueAtMs) return done(grant.login.accessToken.token);
    }
    return this.#renewal.join(signal, (shared) => this.#renew(shared));
  }

  /** KSeF answered 401 to this token. */
  expire(token: string): void {
    if (this.#grant?.login.accessToken.token === token) this.#grant.expiresAtMs = Number.NEGATIVE_INFINITY;
  }

  /** KSeF turned this token down. A refresh would not notice mended credentials, so a full login comes next. */
  distrust(token: string): void {
    if (this.#grant?.login.accessToken.token !== token) return;
    this.#grant.isRefreshable = false;
    this.#grant.restUntilMs = Math.max(this.#grant.restUntilMs, this.#grant.issuedAtMs + DENIAL_REST_MS);
  }

  async #renew(signal: AbortSignal): Promise<CallResult<string>> {
    const old = this.#grant;
    const result = (old && (await this.#refresh(old, signal))) ?? (await this.#logIn(signal));
    const nowMs = this.#setup.clock.nowMs();
    if (result.kind === 'done') {
      const login = result.value;
      const expiresAtMs = login.accessToken.validUntil - login.skewMs;
      this.#grant = { login, issuedAtMs: nowMs, expiresAtMs, restUntilMs: 0, isRefreshable: true };
      this.#warnOfExpiry(nowMs);
      return done(login.accessToken.token);
    }
    if (old && result.kind !== 'denied' && this.#isLive(old)) {
      old.restUntilMs = nowMs + RENEW_REST_MS;
      return done(old.login.accessToken.token);
    }
    if (result.kind !== 'throttled') this.#grant = undefined;
    return result;
  }

  /** Nothing when only a full login will do. */
  async #refresh({ login, isRefreshable }: Grant, signal: AbortSignal): Promise<CallResult<Login> | undefined> {
    if (!isRefreshable || this.#setup.clock.nowMs() >= login.refreshToken.validUntil - login.skewMs) return undefined;
    const { result, httpStatus } = await refresh(this.#setup, login, signal);
    if (result.kind === 'done') return done({ ...login, accessToken: result.value.accessToken });
    if (result.kind === 'refused' || result.kind === 'denied' || httpStatus === 401) return undefined;
    return beforeCall('Could not refresh the login', result);
  }

  async #logIn(signal: AbortSignal): Promise<CallResult<Login>> {
    const { clock, log } = this.#setup;
    let credentials: Credentials;
    try {
      credentials = await this.#setup.credentials();
    } catch (error) {
      return { kind: 'denied', reason: 'credentials', message: describeError(error) };
    }
    this.#certificate = 'certificate' in credentials ? credentials.certificate.certificate : undefined;
    const identity = 'token' in credentials ? credentials.token : credentials.certificate.certificate.fingerprint256;
    if (this.#denial?.identity === identity && clock.nowMs() < this.#denial.untilMs) return this.#denial.failure;

    const result = await logIn(this.#setup, credentials, signal);
    if (result.kind === 'denied') this.#denial = { identity, failure: result, untilMs: clock.nowMs() + DENIAL_REST_MS };
    if (result.kind === 'done') log.debug({ clock_skew_ms: result.value.skewMs }, 'Logged in to KSeF');
    return result;
  }

  #warnOfExpiry(nowMs: number): void {
    const warning = this.#certificate && nowMs >= this.#warnAtMs && expiryWarning(this.#certificate, nowMs);
    if (!warning) return;
    this.#warnAtMs = nowMs + WARNING_INTERVAL_MS;
    this.#setup.log.warn({ context: this.#setup.context.value }, warning);
  }

  #isLive({ expiresAtMs }: Grant): boolean {
    return this.#setup.clock.nowMs() < expiresAtMs - EXPIRY_MARGIN_MS;
  }
}
