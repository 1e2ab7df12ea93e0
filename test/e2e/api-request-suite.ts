import { listKeys, revokeKey } from '@ksef-pipeline/engine/accounts/keys';
import { removeAllExpired } from '@ksef-pipeline/engine/accounts/upkeep';
import { describe, expect, test } from 'vitest';
import { event, type openSite } from './api-fixture.ts';

const times = <T>(count: number, make: (index: number) => T) =>
  Array.from({ length: count }, (_, index) => make(index));

/** The limits on requests, for either database. */
export function requestSuite(open: typeof openSite) {
  describe('requests a second', () => {
    const accounts = [{ api_rps: 10 }];
    const allowed = async (client, count: number) =>
      (await Promise.all(times(count, () => client.get('/v1/invoices/1')))).filter(({ status }) => status !== 429)
        .length;

    test('each key has its own count, shown on success and refusal but not on a 401', async () => {
      const site = await open({ accounts });
      expect((await site.client.post(event())).headers).toMatchObject({
        'x-ratelimit-limit': '10',
        'x-ratelimit-remaining': '9',
        'x-ratelimit-reset': '1',
      });
      expect(await allowed(site.client, 12)).toBe(9);
      expect(await site.client.post(event())).toMatchObject({
        status: 429,
        body: { error: { code: 'rate_limited', retry_after: 1 } },
        headers: { 'retry-after': '1', 'x-ratelimit-limit': '10', 'x-ratelimit-remaining': '0' },
      });
      expect(await allowed(site.as(await site.key()), 12)).toBe(10);
      expect(Object.keys((await site.as('wrong').get('/v1/account')).headers).join()).not.toContain('ratelimit');
      site.clock.atMs += 1000;
      expect(await allowed(site.client, 12)).toBe(10);
    });

    test('nodes share the rate, and one that is alone has all of it', async () => {
      const site = await open({ accounts });
      const other = await site.start();
      const second = async (here: number, there: number) => {
        site.clock.atMs += 1000;
        const counts = [await allowed(site.client, here), await allowed(other.as(site.liveKey), there)];
        for (const { ledger } of [site, other]) await ledger.write(async () => {});
        return counts;
      };
      for (let turn = 0; turn < 3; turn++) await second(20, 20);
      expect(await second(20, 20)).toEqual([5, 5]);
      for (let turn = 0; turn < 3; turn++) await second(20, 2);
      expect(await second(20, 2)).toEqual([8, 2]);
      for (let turn = 0; turn < 3; turn++) await second(20, 0);
      expect(await second(20, 0)).toEqual([10, 0]);
    });

    test('without its counter a request passes, with no headers', async () => {
      const site = await open({ accounts });
      await site.lose('key_demand');
      await site.client.post(event());
      expect(await allowed(site.client, 30)).toBe(30);
      expect(Object.keys((await site.client.post(event())).headers).join()).not.toContain('ratelimit');
    });
  });

  describe('Idempotency-Key', () => {
    const keyed = { 'idempotency-key': 'first' };

    test('concurrent requests on two nodes, and a later node, give one answer', async () => {
      const site = await open();
      const clients = [site.client, (await site.start()).as(site.liveKey)];
      const invoice = event();
      const replies = await Promise.all(times(10, (index) => clients[index % 2].post(invoice, keyed)));
      expect(replies.filter(({ headers }) => !headers['idempotent-replayed'])).toHaveLength(1);
      const later = await (await site.start()).as(await site.key()).post(invoice, keyed);
      for (const reply of replies) expect(reply).toMatchObject({ status: 202, body: later.body });
      expect(later.headers['idempotent-replayed']).toBe('true');
      expect(await site.rows('invoices')).toHaveLength(1);
    });

    test('of different bodies racing under one key, one is recorded', async () => {
      const site = await open();
      const clients = [site.client, (await site.start()).as(site.liveKey)];
      const replies = await Promise.all(times(6, (index) => clients[index % 2].post(event(), keyed)));
      expect(replies.filter(({ status, code }) => status === 422 && code === 'idempotency_key_reused')).toHaveLength(5);
      expect(await site.rows('invoices')).toHaveLength(1);
    });

    test('a 422 is stored until it expires, and a 429 is not', async () => {
      const site = await open({ accounts: [{ flood_pause: '1m' }], quotas: { daily_limit: 2 } });
      const flooding = event();
      await site.client.post(event());
      expect((await site.client.post(flooding, keyed)).code).toBe('recipient_flood_limited');
      site.clock.atMs += 61_000;
      expect((await site.client.post(flooding, keyed)).code).toBe('recipient_flood_limited');
      expect((await site.client.post(flooding, { 'idempotency-key': 'second' })).status).toBe(202);

      const late = [event(), { 'idempotency-key': 'third' }];
      expect((await site.client.post(...late)).status).toBe(429);
      site.clock.atMs = Date.parse('2027-01-06T00:00:00Z');
      expect((await site.client.post(...late)).status).toBe(202);

      site.clock.atMs += 2 * 86_400_000;
      await removeAllExpired(site.engine.core, site.draining.signal);
      for (const table of ['http_answers', 'quota_counts', 'buyer_windows']) expect(await site.rows(table)).toEqual([]);
    });

    test('accounts and the sandbox have keys of their own', async () => {
      const site = await open({ accounts: [{ name: 'other', sellers: 'all' }] });
      const keys = [site.liveKey, await site.key({ account: 'other' }), await site.key({ mode: 'test' })];
      for (const key of keys) expect((await site.as(key).post(event(), keyed)).code).toBeUndefined();
    });

    test('without its store nothing is recorded', async () => {
      const site = await open();
      await site.lose('http_answers');
      expect(await site.client.post(event(), keyed)).toMatchObject({ status: 503, headers: { 'retry-after': '5' } });
      expect(await site.rows('invoices')).toEqual([]);
    });
  });

  describe('logins', () => {
    const from = (client, remoteAddress: string, headers = {}) =>
      client.call({ url: '/v1/account', remoteAddress }, headers);
    const fail = (node, count: number, address: string, headers = {}) =>
      Promise.all(times(count, () => from(node.as('stale'), address, headers)));

    test('more than 20 failures a minute lock the address on every node, for good keys too', async () => {
      const site = await open();
      const other = await site.start();
      await Promise.all(times(30, () => site.app.inject({ url: '/v1/account', remoteAddress: '192.0.2.1' })));
      await fail(other, 10, '192.0.2.1');
      site.clock.atMs += 15_000;
      await fail(site, 10, '192.0.2.1');
      expect((await from(site.client, '192.0.2.1')).status).toBe(200);
      expect(await fail(site, 1, '192.0.2.1')).toMatchObject([{ status: 401 }]);
      expect(await from(other.as(site.liveKey), '192.0.2.1')).toMatchObject({
        status: 429,
        body: { error: { code: 'rate_limited', retry_after: 45 } },
      });
      expect((await from(site.client, '192.0.2.2')).status).toBe(200);
      site.clock.atMs += 45_000;
      expect((await from(site.client, '192.0.2.1')).status).toBe(200);
    });

    test('only a configured proxy is believed, and an exempt range is never locked', async () => {
      const site = await open();
      const node = await site.start({}, { trustedProxies: ['192.0.2.0/24'], loginExempt: ['203.0.113.0/24'] });
      const good = node.as(site.liveKey);
      const via = (address: string) => ({ 'x-forwarded-for': address });
      await fail(node, 21, '192.0.2.1', via('198.51.100.1'));
      expect((await from(good, '192.0.2.1', via('198.51.100.1'))).status).toBe(429);
      expect((await from(good, '192.0.2.1', via('198.51.100.2'))).status).toBe(200);
      await fail(node, 21, '198.51.100.3', via('203.0.113.1'));
      expect((await from(good, '198.51.100.3', via('198.51.100.4'))).status).toBe(429);
      await fail(node, 25, '::ffff:203.0.113.1');
      expect((await from(good, '::ffff:203.0.113.1')).status).toBe(200);
    });

    test('without the counter, keys are still checked', async () => {
      const site = await open();
      await site.lose('login_failures');
      for (const { status } of await fail(site, 25, '192.0.2.1')) expect(status).toBe(401);
      expect((await from(site.client, '192.0.2.1')).status).toBe(200);
    });

    test('a key is stored hashed, and its revocation holds at once on another node', async () => {
      const site = await open();
      const elsewhere = (await site.start()).as(site.liveKey);
      expect(JSON.stringify(await site.rows('api_keys'))).not.toContain(site.liveKey.slice(-20));
      expect((await elsewhere.get('/v1/account')).status).toBe(200);
      await revokeKey(site.ledger, (await listKeys(site.ledger))[0], 'test');
      expect((await elsewhere.get('/v1/account')).status).toBe(401);
    });
  });
}
