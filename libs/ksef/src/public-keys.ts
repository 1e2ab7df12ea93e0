import { X509Certificate } from 'node:crypto';
import { z } from 'zod';
import { beforeCall, sendAnonymous } from './anonymous.ts';
import type { Connection, Meter } from './api.ts';
import type { CallFailure, CallResult } from './call.ts';
import type { PublicKey } from './encryption.ts';
import { describeError, done, unsent } from './exchange.ts';
import { instantMs, json } from './replies.ts';
import { SingleFlight } from './single-flight.ts';
import { HOUR_MS } from './time-units.ts';

type Usage = 'KsefTokenEncryption' | 'SymmetricKeyEncryption';

export interface PublicKeys {
  /** Runs a call with the key in force, and once more with a new list if KSeF has withdrawn that key. */
  withKey<T>(
    usage: Usage,
    caller: { meter: Meter; signal: AbortSignal },
    call: (key: PublicKey) => Promise<CallResult<T>>,
  ): Promise<CallResult<T>>;
}

const KEY_WITHDRAWN = 21470;
const LIST_LIFE_MS = HOUR_MS;

const listedKey = z.object({
  certificate: z.string(),
  publicKeyId: z.string(),
  validFrom: instantMs,
  validTo: instantMs,
  usage: z.array(z.string()),
});

type ListedKey = z.infer<typeof listedKey> & { read?: CallResult<PublicKey> };

/** KSeF's public keys, fetched once for all contexts. */
export function createPublicKeys(connection: Connection): PublicKeys {
  const { clock } = connection;
  const fetching = new SingleFlight<CallFailure | undefined>();
  let listed: ListedKey[] = [];
  let staleAtMs = 0;

  async function fetchList({ budget, log, onCall }: Meter, signal: AbortSignal): Promise<CallFailure | undefined> {
    const route = { method: 'GET', path: '/security/public-key-certificates', read: json(z.array(listedKey)) } as const;
    const { result } = await sendAnonymous({ ...connection, budget, log, onCall }, route, { signal });
    // A list that cannot be renewed stays in use: KSeF says so when a key is withdrawn.
    staleAtMs = clock.nowMs() + LIST_LIFE_MS;
    if (result.kind !== 'done') return beforeCall('Could not fetch KSeF’s public keys', result);
    listed = result.value;
    return undefined;
  }

  async function keyInForce(usage: Usage, meter: Meter, signal: AbortSignal): Promise<CallResult<PublicKey>> {
    const needsList = clock.nowMs() >= staleAtMs || !choose(listed, usage, clock.nowMs());
    const failure = needsList ? await fetching.join(signal, (shared) => fetchList(meter, shared)) : undefined;
    const chosen = choose(listed, usage, clock.nowMs());
    if (chosen) {
      chosen.read ??= readKey(chosen);
      return chosen.read;
    }
    return failure ?? unsent(`KSeF lists no ${usage} key that is valid now. Check this machine’s clock.`);
  }

  return {
    async withKey(usage, { meter, signal }, call) {
      for (let isRetry = false; ; isRetry = true) {
        const key = await keyInForce(usage, meter, signal);
        if (key.kind !== 'done') return key;
        const result = await call(key.value);
        if (result.kind !== 'refused' || result.code !== KEY_WITHDRAWN) return result;
        listed = [];
        if (isRetry) return result;
      }
    },
  };
}

/** Of the keys valid now, the Ministry asks for the newest. */
function choose(listed: ListedKey[], usage: Usage, nowMs: number): ListedKey | undefined {
  return listed
    .filter((key) => key.usage.includes(usage) && key.validFrom <= nowMs && nowMs < key.validTo)
    .sort((a, b) => b.validFrom - a.validFrom)[0];
}

function readKey({ certificate, publicKeyId }: ListedKey): CallResult<PublicKey> {
  try {
    const key = new X509Certificate(Buffer.from(certificate, 'base64')).publicKey;
    if (key.asymmetricKeyType === 'rsa') return done({ id: publicKeyId, key });
    return unsent(`KSeF’s public key ${publicKeyId} is not an RSA key`);
  } catch (error) {
    return unsent(`KSeF’s public key ${publicKeyId} cannot be read: ${describeError(error)}`);
  }
}
