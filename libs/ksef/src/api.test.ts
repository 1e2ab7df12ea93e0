import { describe, expect, test, vi } from 'vitest';
import { options, problem, START_MS, scriptedKsef, status } from '../test/scripted-ksef.ts';

const CLOSE = 'POST /sessions/batch/S/close';

async function closeAnswered(reply) {
  const scripted = scriptedKsef();
  scripted.script(CLOSE, reply);
  const result = await scripted.ksef.closeBatch('S', options);
  expect(scripted.sent(CLOSE)).toHaveLength(1);
  expect(scripted.seen.openPlaces).toBe(0);
  return { ...scripted, result };
}

describe('a reply', () => {
  const exception = {
    exception: { exceptionDetailList: [{ exceptionCode: 21205, exceptionDescription: 'opis', details: ['powód'] }] },
  };

  test.each([problem(21205), { status: 400, body: exception }])('of 400 is refused in either format', async (reply) => {
    expect((await closeAnswered(reply)).result).toEqual({ kind: 'refused', code: 21205, message: '21205 opis. powód' });
  });

  test.each([
    { status: 500, body: exception },
    { status: 502, body: '<html>' },
    { status: 307, headers: { location: 'https://ksef.example/v2/elsewhere' } },
    { status: 403 },
    { status: 403, body: '<html>' },
    { status: 403, body: { message: 'A gateway’s own JSON' } },
    { status: 400, body: '<html>' },
    { status: 400, body: { errors: [] } },
    { status: 200, body: '<html>' },
    { status: 204, body: 'x'.repeat(1_000_001) },
    new Error('reset at https://ksef.example/v2?sig=secret'),
  ])('that is not KSeF’s verdict leaves the effect unknown (%#)', async (reply) => {
    const { result } = await closeAnswered(reply);
    expect(result).toEqual({ kind: 'unknown', message: expect.stringContaining(CLOSE) });
    expect(result.message).not.toContain('secret');
  });

  test('that never came because the connection was refused is unsent', async () => {
    const { result } = await closeAnswered(Object.assign(new Error(''), { code: 'ECONNREFUSED' }));
    expect(result).toEqual({ kind: 'unknown', unsent: true, message: `${CLOSE} failed: ECONNREFUSED` });
  });

  test.each([
    ['missing-permissions', { requiredAnyOfPermissions: ['InvoiceWrite'] }, 'permission', 'lacks InvoiceWrite'],
    ['ip-not-allowed', { clientIp: '203.0.113.9' }, 'blocked', '203.0.113.9'],
    ['security-service-blocked', { incidentId: 'I-7' }, 'blocked', 'I-7'],
    ['context-type-not-allowed', null, 'permission', 'context-type-not-allowed'],
  ])('of 403 with %s is denied', async (reasonCode, security, reason, words) => {
    const { result } = await closeAnswered({ status: 403, body: { reasonCode, security } });
    expect(result).toEqual({ kind: 'denied', reason, message: expect.stringContaining(words) });
  });

  test.each([
    [{ 'retry-after': '3000' }, 3_000_000],
    [{ 'retry-after': '0' }, 1000],
    [{ 'retry-after': 'Mon, 04 Jan 2027 10:02:00 GMT' }, 120_000],
    [{ 'retry-after': 'Mon, 04 Jan 2027 09:02:00 GMT', date: 'Mon, 04 Jan 2027 09:00:00 GMT' }, 120_000],
    [{ 'retry-after': '99999999999' }, 86_400_000],
    [{ 'retry-after': 'soon' }, 60_000],
    [{}, 60_000],
  ])('of 429 with %j blocks the group', async (headers, waitMs) => {
    const { result, seen } = await closeAnswered({ status: 429, headers });
    expect(result).toEqual({ kind: 'throttled', resumeAtMs: START_MS + waitMs });
    expect(seen.blocks).toEqual([['batchSessionClose', START_MS + waitMs]]);
  });

  test('is reported with its duration, and its system warning is logged once', async () => {
    const { ksef, clock, always, seen } = scriptedKsef();
    always(CLOSE, () => clock.sleep(40).then(() => ({ status: 204, headers: { 'x-system-warning': 'Going away' } })));
    await ksef.closeBatch('S', options);
    await ksef.closeBatch('S', options);
    expect(seen.reports.at(-1)).toEqual({ group: 'batchSessionClose', result: 'done', durationMs: 40 });
    expect(seen.logs.filter((line) => line.includes('Going away'))).toHaveLength(1);
  });
});

describe('the budget', () => {
  test('with no place soon enough throttles the call before it is made', async () => {
    const take = vi.fn(async (group) =>
      group === 'anonymous' ? { atMs: clock.nowMs(), finish() {} } : { resumeAtMs: 5 },
    );
    const { ksef, clock, sent } = scriptedKsef({ budget: { take } });
    expect(await ksef.closeBatch('S', { ...options, waitMaxMs: 9 })).toEqual({ kind: 'throttled', resumeAtMs: 5 });
    expect(take).toHaveBeenLastCalledWith('batchSessionClose', { ...options, waitMaxMs: 9 });
    expect(sent(CLOSE)).toEqual([]);
  });

  test.each([
    ['a success', CLOSE, [{ status: 204 }], 0],
    ['a 401 and a second try', CLOSE, [{ status: 401 }, { status: 204 }], 1],
    ['a failed login', 'GET /auth/AU', [status(450)], 0],
  ])('a caller’s place is finished once after %s', async (_, route, replies, takes) => {
    const { ksef, clock, script, seen } = scriptedKsef();
    const place = { atMs: clock.nowMs(), finish: vi.fn() };
    script(route, ...replies);
    await ksef.closeBatch('S', { ...options, place });
    expect(place.finish).toHaveBeenCalledOnce();
    expect(seen.events.filter((event) => event === 'take batchSessionClose')).toHaveLength(takes);
  });

  test('a caller’s place is finished when the signal aborts', async () => {
    const { ksef, clock, script } = scriptedKsef();
    const place = { atMs: clock.nowMs(), finish: vi.fn() };
    const controller = new AbortController();
    script(CLOSE, () => controller.abort(new Error('stop')) ?? new Error('aborted'));
    await expect(ksef.closeBatch('S', { signal: controller.signal, place })).rejects.toThrow('stop');
    expect(place.finish).toHaveBeenCalledOnce();
  });

  test.each([
    [10_000, 20_000, 0],
    [20_000, 30_000, 1],
  ])('after a login of %i ms a call still ends within 30 s of its place', async (loginMs, timeoutMs, takes) => {
    const { ksef, clock, script, sent, seen } = scriptedKsef();
    script('GET /auth/AU', () => clock.sleep(loginMs).then(() => status(200)));
    await ksef.closeBatch('S', { ...options, place: { atMs: clock.nowMs(), finish() {} } });
    expect(sent(CLOSE)[0].timeoutMs).toBe(timeoutMs);
    expect(seen.events.filter((event) => event === 'take batchSessionClose')).toHaveLength(takes);
  });
});
