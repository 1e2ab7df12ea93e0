import { expect, test } from 'vitest';
import { oauthTokens } from './oauth-token.ts';

const client = { tokenUrl: 'http://127.0.0.1/token', clientId: 'id', clientSecret: async () => 'secret' };
const answering = (body: () => string) => async () => ({ status: 200, headers: {}, body: [Buffer.from(body())] });

test('a token is reused for half of its life', async () => {
  let nowMs = 0;
  const transport = answering(() => JSON.stringify({ access_token: `at-${nowMs}`, expires_in: 60 }));
  const token = oauthTokens(client, transport, { nowMs: () => nowMs });
  const seen = [];
  for (nowMs of [0, 29_999, 30_000]) seen.push(await token());
  expect(seen).toEqual(['at-0', 'at-0', 'at-30000']);
});

test('an answer that is not JSON is not quoted', async () => {
  const token = oauthTokens(
    client,
    answering(() => 'access_token=abc'),
    { nowMs: () => 0 },
  );
  await expect(token()).rejects.toThrow(/^the OAuth token endpoint answered 200 with no access token$/);
});
