import type { Clock, Transport } from '@ksef-pipeline/ksef/call';
import { exchange } from '@ksef-pipeline/ksef/exchange';
import { z } from 'zod';
import type { Secret } from '../settings/declare.ts';

const TIMEOUT_MS = 10_000;
const ANSWER_BYTES_MAX = 100_000;

const answerSchema = z.object({ access_token: z.string().min(1), expires_in: z.coerce.number().catch(0) });

export interface OauthClient {
  tokenUrl: string;
  clientId: string;
  clientSecret: Secret;
  scope?: string;
}

/** Tokens by OAuth 2.0's client credentials grant. Each is reused for half of its life. */
export function oauthTokens(client: OauthClient, transport: Transport, clock: Pick<Clock, 'nowMs'>): Secret {
  let held: { token: string; renewAtMs: number } | undefined;
  return async () => {
    if (!held || clock.nowMs() >= held.renewAtMs) {
      const answer = await requestToken(client, transport);
      held = { token: answer.access_token, renewAtMs: clock.nowMs() + (answer.expires_in * 1000) / 2 };
    }
    return held.token;
  };
}

async function requestToken(client: OauthClient, transport: Transport): Promise<z.output<typeof answerSchema>> {
  const credentials = [client.clientId, await client.clientSecret()].map(encodeURIComponent).join(':');
  const form = new URLSearchParams({ grant_type: 'client_credentials', ...(client.scope && { scope: client.scope }) });
  const request = {
    method: 'POST',
    url: client.tokenUrl,
    headers: {
      authorization: `Basic ${Buffer.from(credentials).toString('base64')}`,
      'content-type': 'application/x-www-form-urlencoded',
    },
    body: Buffer.from(form.toString()),
    timeoutMs: TIMEOUT_MS,
    signal: new AbortController().signal,
  };
  const reply = await exchange(transport, request, { name: 'the OAuth token request', bytesMax: ANSWER_BYTES_MAX });
  if (reply.kind !== 'done') throw new Error('message' in reply ? reply.message : reply.kind);
  try {
    return answerSchema.parse(JSON.parse(reply.value.body.toString()));
  } catch {
    // The parser's own message would quote the answer, and with it perhaps a token.
    throw new Error(`the OAuth token endpoint answered ${reply.value.status} with no access token`);
  }
}
