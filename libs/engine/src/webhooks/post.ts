import { describeError, readWhole } from '@ksef-pipeline/ksef/exchange';
import type { DeliveryRow } from '@ksef-pipeline/ledger/migrations/002-accounts';
import { Webhook as Signer } from 'standardwebhooks';
import type { Core } from '../setup.ts';
import type { Webhook } from './messages.ts';

export interface Attempt {
  isDelivered: boolean;
  /** For people: an HTTP status or what went wrong, and never a URL. */
  result: string;
  /** The receiver's `Retry-After`. */
  retryAfterMs: number;
}

const TIMEOUT_MS = 15_000;
const REPLY_BYTES_MAX = 64_000;
const SECRET_PATTERN = /^whsec_[A-Za-z0-9+/]{32,86}={0,2}$/;

/** Throws when the secret is not one that the specification allows. */
export async function signersOf(webhook: Webhook): Promise<Signer[]> {
  const secrets = (await webhook.secret()).split(/\s+/);
  if (!secrets.every((secret) => SECRET_PATTERN.test(secret))) {
    throw new Error(`The secret of the webhook ${webhook.name} must be whsec_ and 24 to 64 random bytes in base64.`);
  }
  return secrets.map((secret) => new Signer(secret));
}

/** Only a 2xx is a delivery: a redirect is not followed. */
export async function post(
  { clock, transport }: Core,
  target: { url: string; signers: Signer[]; signal: AbortSignal },
  { id, payload }: DeliveryRow,
): Promise<Attempt> {
  const now = new Date(clock.nowMs());
  const headers = {
    'content-type': 'application/json',
    'user-agent': 'ksef-pipeline',
    'webhook-id': id,
    'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
    'webhook-signature': target.signers.map((signer) => signer.sign(id, now, payload)).join(' '),
  };
  try {
    const { url, signal } = target;
    const body = Buffer.from(payload);
    const reply = await transport({ method: 'POST', url, headers, body, timeoutMs: TIMEOUT_MS, signal });
    // The status is the answer; the body is read only to free the connection.
    await readWhole(reply.body, REPLY_BYTES_MAX).catch(() => {});
    const retryAfterMs = Number(reply.headers['retry-after']) * 1000 || 0;
    return { isDelivered: reply.status >= 200 && reply.status < 300, result: `HTTP ${reply.status}`, retryAfterMs };
  } catch (error) {
    return { isDelivered: false, result: describeError(error), retryAfterMs: 0 };
  }
}
