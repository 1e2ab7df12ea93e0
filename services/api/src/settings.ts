export interface ApiSettings {
  /** Addresses and ranges whose `X-Forwarded-For` is believed. */
  trustedProxies: string[];
  /** Addresses and ranges whose failed logins do not count. */
  loginExempt: string[];
  /** As sent, and once inflated. */
  bodyBytesMax: number;
  /** For a request to arrive whole. */
  requestTimeoutMs: number;
  connectionsMax: number;
  /** How long an `Idempotency-Key` keeps its answer. */
  answersKeptMs: number;
}
