import { MAGIC_BUYERS } from '@ksef-pipeline/engine/sandbox/magic-buyers';
import { sampleNip } from '@ksef-pipeline/invoice/samples';
import { describe, expect, test } from 'vitest';
import { event, type openSite } from './api-fixture.ts';

const codes = (reply) => reply.body.results.map((result) => result.error?.code ?? result.status);

/** The limits on invoices, for either database. */
export function quotaSuite(open: typeof openSite) {
  test('the account shows the values in force, and the guards are off until configured', async () => {
    const limited = { api_rps: 7, batch_max: 3, flood_pause: '60s', flood_per_day: 20, spend_limit: 10 };
    const site = await open({ accounts: [{ name: 'shop', sellers: 'all', ...limited }] });
    expect((await site.client.get('/v1/account')).body).toMatchObject({
      limits: { api_rps: 200, batch_max: 1000, flood: { pause_seconds: null, per_hour: null }, hub_daily: null },
      spend_limit: null,
    });
    const shop = site.as(await site.key({ account: 'shop' }));
    await shop.post(event());
    expect((await shop.get('/v1/account')).body).toMatchObject({
      account: 'shop',
      limits: { api_rps: 7, batch_max: 3, flood: { pause_seconds: 60, per_hour: null, per_day: 20 } },
      spend_limit: { limit: 10, spent: 1, threshold: 8, period: 'month', period_end: '2027-02-01T00:00:00.000Z' },
    });
  });

  test('a repeated client_ref creates nothing and spends nothing', async () => {
    const site = await open({ accounts: [{ flood_pause: '1m', spend_limit: 1 }], quotas: { daily_limit: 1 } });
    const invoice = event({ client_ref: 'order-1' });
    const first = await site.client.post(invoice);
    expect(await site.client.post(invoice)).toMatchObject({ status: 202, body: { id: first.body.id } });
    expect((await site.client.get('/v1/account')).body.spend_limit.spent).toBe(1);
    expect(await site.rows('invoices')).toHaveLength(1);
  });

  test('a batch has a least and a greatest size, and a result for each item', async () => {
    const site = await open({ accounts: [{ batch_max: 3, flood_per_hour: 1 }] });
    expect(await site.client.batch([])).toMatchObject({ status: 422, code: 'invalid_parameter' });
    expect(await site.client.batch([1, 2, 3, 4])).toMatchObject({ status: 422, code: 'batch_too_large' });
    const reply = await site.client.batch([{ xml: '<a' }, event(), event()]);
    expect([reply.status, ...codes(reply)]).toEqual([200, 'not_xml', 'queued', 'recipient_flood_limited']);
  });

  describe('anti-flood', () => {
    const accounts = [{ flood_pause: '60s', flood_per_hour: 2, flood_per_day: 3 }];

    test('names the window, across nodes and lanes, for one buyer only', async () => {
      const site = await open({ accounts });
      const elsewhere = (await site.start()).as(site.liveKey);
      const after = async (seconds: number) => {
        site.clock.atMs += seconds * 1000;
        const { status, body } = await elsewhere.post(event({ urgent: true }));
        return [status, body.error?.details.window, body.error?.retry_after].filter(Boolean);
      };
      await site.client.post(event());
      expect(await after(10)).toEqual([422, 'pause', 50]);
      expect((await site.client.post(event({}, { buyerNip: sampleNip(3) }))).status).toBe(202);
      expect(await after(50)).toEqual([202]);
      expect(await after(60)).toEqual([422, 'hour', 3480]);
      expect(await after(3480)).toEqual([202]);
      expect(await after(3600)).toEqual([422, 'day', 79_200]);
      expect(await after(79_200)).toEqual([202]);
    });

    test('without its counter only urgent invoices pass, and no wait is promised', async () => {
      const site = await open({ accounts });
      await site.lose('buyer_windows');
      const refused = await site.client.post(event());
      expect(refused).toMatchObject({ status: 422, code: 'recipient_flood_limited' });
      expect([refused.body.error.retry_after, refused.headers['retry-after']]).toEqual([undefined, undefined]);
      const both = await site.client.batch([event({ urgent: true }), event({ urgent: true })]);
      expect(codes(both)).toEqual(['queued', 'queued']);
    });
  });

  describe('the spend limit', () => {
    const accounts = [{ spend_limit: 5, spend_threshold: 40 }];
    const warnings = async (site) =>
      (await site.rows('outbox')).filter(({ name }) => name === 'account.spend_threshold');

    test('warns once a period, and refuses until it is raised', async () => {
      const site = await open({ accounts });
      await site.client.post(event());
      expect(await warnings(site)).toEqual([]);
      const clients = [site.client, (await site.start()).as(site.liveKey)];
      const replies = await Promise.all([0, 1, 0, 1, 0, 1].map((node) => clients[node].post(event())));
      expect(replies.map(({ status }) => status).sort()).toEqual([202, 202, 202, 202, 422, 422]);
      const { body } = await site.client.post(event({ urgent: true }));
      expect([body.error.code, body.error.retry_after]).toEqual(['spend_limit_reached', undefined]);
      const raised = await site.start({ accounts: [{ ...accounts[0], spend_limit: 6 }] });
      expect(codes(await raised.as(site.liveKey).batch([event(), event()]))).toEqual(['queued', 'spend_limit_reached']);
      expect(await warnings(site)).toMatchObject([{ account: 'default' }]);

      site.clock.atMs = Date.parse('2027-02-01T00:00:00Z');
      expect(codes(await site.client.batch([event(), event()]))).toEqual(['queued', 'queued']);
      expect(await warnings(site)).toHaveLength(2);
    });

    test('without its counter the request may be repeated', async () => {
      const site = await open({ accounts });
      const request = [event(), { 'idempotency-key': 'first' }];
      const mend = await site.lose('quota_counts');
      expect(await site.client.post(...request)).toMatchObject({ status: 503, code: 'spend_counter_unavailable' });
      await mend();
      expect((await site.client.post(...request)).status).toBe(202);
    });
  });

  describe('the daily limit', () => {
    const file = { accounts: [{ name: 'other', sellers: 'all' }], quotas: { daily_limit: 2 } };

    test('lets a batch in whole, and then stops every account, urgent invoices and test keys too', async () => {
      const site = await open(file);
      expect(codes(await site.client.batch([event(), event(), event()]))).toEqual(['queued', 'queued', 'queued']);
      const refusal = { status: 429, code: 'hub_daily_limit_reached', headers: { 'retry-after': '57600' } };
      expect(await site.as(await site.key({ account: 'other' })).post(event({ urgent: true }))).toMatchObject(refusal);
      expect(await site.as(await site.key({ mode: 'test' })).post(event())).toMatchObject(refusal);
      expect(await site.client.batch([event()])).toMatchObject(refusal);
      site.clock.atMs = Date.parse('2027-01-05T23:59:55Z');
      expect((await site.client.post(event())).body.error.retry_after).toBe(60);
      site.clock.atMs += 5000;
      const replies = await Promise.all([1, 2, 3, 4].map(() => site.client.post(event())));
      expect(replies.map(({ status }) => status).sort()).toEqual([202, 202, 429, 429]);
    });

    test('is open when its count cannot be read', async () => {
      const site = await open(file);
      await site.client.batch([event(), event()]);
      await site.lose('quota_counts');
      expect((await site.client.post(event())).status).toBe(202);
      expect(codes(await site.client.batch([event()]))).toEqual(['queued']);
    });
  });

  describe('a test key', () => {
    test('gets inspection and outcomes, apart from real invoices and their quotas', async () => {
      const site = await open({ accounts: [{ flood_pause: '1m', spend_limit: 1 }] });
      const sandbox = site.as(await site.key({ mode: 'test' }));
      const invoice = event({ client_ref: 'order-1' }, { number: 'FV/A' });
      const { status, body } = await sandbox.post(invoice);
      expect([status, body.status]).toEqual([200, 'accepted']);
      expect(body.ksef_number).toMatch(/^\d{10}-20270105-[0-9A-F]{12}-[0-9A-F]{2}$/);
      const others = [
        invoice,
        event(),
        event({}, { number: 'FV/A' }),
        event({ client_ref: 'order-1' }),
        { xml: invoice.xml.replace('<P_1>', '<P_0/><P_1>') },
        event({}, { buyerNip: MAGIC_BUYERS.rejected }),
        event({ urgent: true, offline_fallback: true }, { buyerNip: MAGIC_BUYERS.waiting }),
      ];
      const reply = await sandbox.batch(others);
      expect(codes(reply).join()).toBe('accepted,accepted,duplicate_number,client_ref_reused,schema,450,queued');
      expect(reply.body.results[0].id).toBe(body.id);
      expect(reply.body.results[6]).toMatchObject({
        certificate_url: expect.any(String),
        deadline: expect.any(String),
      });

      expect((await sandbox.get(`/v1/invoices/${body.id}/xml`)).body).toBe(invoice.xml);
      const page = (await sandbox.get('/v1/invoices?status=accepted&limit=1')).body;
      expect((await sandbox.get(`/v1/invoices?status=accepted&cursor=${page.next}`)).body.invoices).toEqual([body]);
      expect((await site.client.get(`/v1/invoices/${body.id}`)).status).toBe(404);
      expect(await site.rows('invoices')).toEqual([]);
      expect((await sandbox.get('/v1/account')).body.spend_limit).toBeNull();
      site.clock.atMs += 1000;
      const real = await site.client.post(invoice);
      expect(real.status).toBe(202);
      expect((await sandbox.get(`/v1/invoices/${real.body.id}`)).status).toBe(404);
    });

    test('meets anti-flood only with the magic buyer', async () => {
      const site = await open();
      const sandbox = site.as(await site.key({ mode: 'test' }));
      const flood = () => sandbox.post(event({}, { buyerNip: MAGIC_BUYERS.flooded }));
      expect((await flood()).status).toBe(200);
      expect(await flood()).toMatchObject({ code: 'recipient_flood_limited', headers: { 'retry-after': '300' } });
      site.clock.atMs += 300_000;
      expect((await flood()).status).toBe(200);
    });
  });
}
