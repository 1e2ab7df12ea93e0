import { type Dispatcher, request } from 'undici';

const TIMEOUT_MS = 10_000;

export interface OauthClient {
  tokenUrl: string;
  clientId: string;
  clientSecret(): Promise<string>;
  scope?: string;
  dispatcher?: Dispatcher;
}

/** Tokens by OAuth 2.0's client credentials grant. Each is reused for half of its life. */
export function clientCredentialsTokens(client: OauthClient, now: () => number = Date.now): () => Promise<string> {
  let held: { token: string; renewAtMs: number } | undefined;
  return async () => {
    if (!held || now() >= held.renewAtMs) {
      const { token, lifeMs } = await requestToken(client);
      held = { token, renewAtMs: now() + lifeMs / 2 };
    }
    return held.token;
  };
}

async function requestToken(client: OauthClient): Promise<{ token: string; lifeMs: number }> {
  const credentials = [client.clientId, await client.clientSecret()].map(encodeURIComponent).join(':');
  const form = new URLSearchParams({ grant_type: 'client_credentials', ...(client.scope && { scope: client.scope }) });
  const { statusCode, body } = await request(client.tokenUrl, {
    method: 'POST',
    headers: {
      authorization: `Basic ${Buffer.from(credentials).toString('base64')}`,
      'content-type': 'application/x-www-form-urlencoded',
    },
    body: form.toString(),
    dispatcher: client.dispatcher,
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  // A parser's message would quote the body, and with it perhaps a token.
  const answer = (await body.json().catch(() => null)) as { access_token?: unknown; expires_in?: unknown } | null;
  if (statusCode !== 200 || typeof answer?.access_token !== 'string') {
    throw new Error(`the OAuth token endpoint answered ${statusCode} with no access token`);
  }
  return { token: answer.access_token, lifeMs: (Number(answer.expires_in) || 0) * 1000 };
}
