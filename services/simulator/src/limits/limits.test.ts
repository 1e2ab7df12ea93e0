import fc from 'fast-check';
import { expect, test } from 'vitest';
import { loggedIn } from '../testing/test-caller.ts';
import { BUYER } from '../testing/test-invoice.ts';
import { SlidingWindow } from './sliding-window.ts';

const LIST = 'GET /sessions?sessionType=Batch';

test('a window admits exactly the calls that fit all three limits', () => {
  const gapsMs = fc.array(fc.constantFrom(0, 1, 999, 1000, 20_000, 60_000, 600_000), {
    minLength: 300,
    maxLength: 600,
  });
  const property = fc.property(gapsMs, (gaps) => {
    const window = new SlidingWindow();
    const admitted: number[] = [];
    let nowMs = 0;
    for (const gapMs of gaps) {
      nowMs += gapMs;
      const within = (spanMs: number) => admitted.filter((atMs) => nowMs - atMs < spanMs).length;
      const fits = within(1000) < 2 && within(60_000) < 4 && within(3_600_000) < 20;
      expect(window.opensAtMs({ perSecond: 2, perMinute: 4, perHour: 20 }, nowMs) <= nowMs).toBe(fits);
      if (fits) admitted.push(nowMs);
      if (fits) window.add(nowMs);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 20 });
});

test("production's limits answer 429 per context, and coming back early lengthens the block", async () => {
  const { caller, clock, simulator } = await loggedIn({ rateLimits: {} });
  for (let call = 0; call < 10; call++, clock.atMs += 1000) expect((await caller.call(LIST)).status).toBe(200);
  expect(await caller.call(LIST)).toMatchObject({ headers: { 'retry-after': '50' }, json: { status: { code: 429 } } });
  clock.atMs += 10_000;
  const again = await caller.call(LIST, undefined, { 'X-Error-Format': 'problem-details' });
  expect(again).toMatchObject({ headers: { 'retry-after': '41' }, json: { status: 429 } });
  clock.atMs += 41_000;
  expect((await caller.call(LIST)).status).toBe(200);
  await caller.logIn({ context: BUYER });
  for (let call = 0; call < 5; call++) expect((await caller.call(LIST)).status).toBe(200);
  expect(simulator.summary()).toMatchObject({ throttled: { own: 2, injected: 0 }, calls: { sessionList: 18 } });
});

test('the three test-data routes change the limits of one context', async () => {
  const { caller } = await loggedIn({ rateLimits: { sessionList: { perHour: 600 } } });
  const perHour = async () => (await caller.call('GET /rate-limits')).json.sessionList.perHour;
  await caller.call('POST /testdata/rate-limits', { rateLimits: { sessionList: { perHour: 1 } } });
  expect([await perHour(), (await caller.call(LIST)).status, (await caller.call(LIST)).status]).toEqual([1, 200, 429]);
  await caller.call('POST /testdata/rate-limits/production');
  expect(await perHour()).toBe(60);
  await caller.call('DELETE /testdata/rate-limits');
  expect(await perHour()).toBe(600);
});

test.each([
  ['2026-10-05T17:59:59Z', 20],
  ['2026-10-05T18:00:00Z', 60],
  ['2026-12-06T04:59:59Z', 60],
  ['2026-12-06T05:00:00Z', 20],
])('at %s a context may export %i times an hour', async (time, perHour) => {
  const { caller, clock } = await loggedIn({ rateLimits: {}, nightLimitFactor: 3 });
  clock.atMs = Date.parse(time);
  await caller.logIn();
  const { json } = await caller.call('GET /rate-limits');
  expect([json.invoiceExport.perHour, json.batchSession.perHour]).toEqual([perHour, 60]);
});
