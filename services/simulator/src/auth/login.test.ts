import { expect, test } from 'vitest';
import { loggedIn } from '../testing/test-caller.ts';
import { BUYER, SELLER, testInvoices } from '../testing/test-invoice.ts';

test.each([SELLER, `${SELLER}-12345`, `${SELLER}-ATU12345678`])(
  'any token sends in the context %s',
  async (context) => {
    const { caller, simulator } = await loggedIn();
    expect(await caller.logIn({ token: 'a|b|c', context })).toBe(200);
    await caller.sendBatch(testInvoices(1));
    expect(simulator.accepted()).toMatchObject([{ context }]);
  },
);

test("a token must come with its challenge's time", async () => {
  const { caller } = await loggedIn();
  expect(await caller.logIn({ skewMs: 1 })).toBe(450);
});

test('listed tokens keep to their context and permissions', async () => {
  const tokens = [
    { credential: 'reader', context: SELLER, permissions: ['InvoiceRead'] },
    { credential: 'idle', permissions: [] },
  ];
  const { caller } = await loggedIn({ tokens });
  expect(await caller.logIn({ token: 'other' })).toBe(450);
  expect(await caller.logIn({ token: 'idle' })).toBe(415);
  expect(await caller.logIn({ token: 'reader', context: BUYER })).toBe(450);
  expect(await caller.logIn({ token: 'reader' })).toBe(200);
  const { opened } = await caller.openBatch(testInvoices(1));
  expect(opened).toMatchObject({ status: 403, json: { reasonCode: 'missing-permissions' } });
});

test('an access token lasts 15 minutes, and a revoked token cannot renew it', async () => {
  const { caller, clock, simulator } = await loggedIn();
  clock.atMs += 15 * 60_000;
  expect((await caller.call('GET /rate-limits')).status).toBe(401);
  caller.tokens.access = (await caller.refresh()).json.accessToken.token;
  simulator.revoke('any');
  expect((await caller.call('GET /rate-limits')).status).toBe(200);
  expect((await caller.refresh()).code).toBe(21301);
  expect(await caller.logIn()).toBe(450);
  simulator.grantToken({ credential: 'any' });
  expect(await caller.logIn()).toBe(200);
});

test('a key that is withdrawn, or meant for tokens, gives 21470', async () => {
  const { caller, simulator } = await loggedIn();
  const encryption = await caller.encryption();
  const open = async (changed = {}) =>
    (await caller.openBatch(testInvoices(1), { request: { encryption: { ...encryption, ...changed } } })).opened;
  const { publicKeyId } = await caller.wrap('KsefTokenEncryption', Buffer.from('x'));
  expect((await open({ publicKeyId })).code).toBe(21470);
  simulator.rotateKeys();
  expect((await open()).code).toBe(21470);
  expect((await open(await caller.encryption())).status).toBe(201);
});
