import { describe, expect, test } from 'vitest';
import { certify, newKey } from '../test/certificates.ts';
import {
  listedKey,
  MINUTE_MS,
  options,
  problem,
  START_MS,
  scriptedKsef,
  status,
  unwrap,
} from '../test/scripted-ksef.ts';
import { createKsef } from './client.ts';

const LOGIN = 'POST /auth/ksef-token';
const REFRESH = 'POST /auth/token/refresh';
const KEYS = 'GET /security/public-key-certificates';
const CALL = 'GET /sessions/S';
const UNSENT = { kind: 'unknown', unsent: true };

const bearers = (requests) => requests.map((request) => request.headers.authorization.replace('Bearer ', ''));

describe('login', () => {
  test('encrypts the token with the challenge time, waits for the verdict, and only then takes the place', async () => {
    const { ksef, seen, sent, script } = scriptedKsef({ skewMs: 7 });
    script('GET /auth/AU', status(100), status(100));
    expect((await ksef.sessionStatus('S', options)).kind).toBe('done');
    const [{ body }] = sent(LOGIN);
    expect(body).toMatchObject({
      challenge: 'CR',
      contextIdentifier: { type: 'Nip', value: '1197690766' },
      publicKeyId: 'key-1',
    });
    expect(unwrap(body.encryptedToken).toString()).toBe(`secret-token|${START_MS + 7}`);
    expect(bearers(sent('GET /auth/AU'))).toEqual(['auth-0', 'auth-0', 'auth-0']);
    expect(seen.events.slice(-4)).toEqual(['take anonymous', 'POST /auth/token/redeem', 'take sessionMisc', CALL]);
    expect(seen.openPlaces).toBe(0);
    expect(seen.logs.join()).not.toMatch(/secret-token|access-1|refresh-1/);
  });

  test('is shared by callers that overlap, and outlives one of them', async () => {
    const { ksef, sent, script } = scriptedKsef();
    const leaver = new AbortController();
    script('GET /auth/AU', () => leaver.abort(new Error('left')) ?? status(200));
    const [left, ...stayed] = await Promise.allSettled(
      [leaver, options, options].map(({ signal }) => ksef.sessionStatus('S', { signal })),
    );
    expect(left.reason.message).toBe('left');
    expect(stayed.map(({ value }) => value.kind)).toEqual(['done', 'done']);
    expect(sent(LOGIN)).toHaveLength(1);
  });

  test('stops when its last caller leaves', async () => {
    const { ksef, sent, script } = scriptedKsef();
    const leaver = new AbortController();
    script('GET /auth/AU', () => leaver.abort(new Error('left')) ?? new Promise(() => {}));
    await expect(ksef.logIn({ signal: leaver.signal })).rejects.toThrow('left');
    expect(sent('GET /auth/AU')[0].signal.aborted).toBe(true);
    expect((await ksef.logIn(options)).kind).toBe('done');
  });

  test.each([
    [415, 'permission', /no permission/],
    [425, 'credentials', /revoked this login/],
    [450, 'credentials', /Set a valid token.*450 opis. powód/],
    [460, 'credentials', /Set a valid certificate/],
    [470, 'credentials', /deceased/],
    [480, 'blocked', /Contact the Ministry/],
  ])('status %i is denied', async (code, reason, message) => {
    const { ksef, script } = scriptedKsef();
    script('GET /auth/AU', status(code, ['powód']));
    expect(await ksef.closeBatch('S', options)).toEqual({
      kind: 'denied',
      reason,
      message: expect.stringMatching(message),
    });
  });

  test.each([9101, 9102, 9103, 9105, 21001, 21115, 21117, 21217, 21308, 21401, 21405, 21406])(
    'code %i is denied',
    async (code) => {
      const { ksef, script } = scriptedKsef();
      script(LOGIN, problem(code));
      expect(await ksef.logIn(options)).toMatchObject({ kind: 'denied', reason: 'credentials' });
    },
  );

  test.each([
    ['GET /auth/AU', status(500)],
    ['GET /auth/AU', status(550)],
    ['GET /auth/AU', status(499)],
    ['GET /auth/AU', status(100)],
    ['GET /auth/AU', problem(21304)],
    ['GET /auth/AU', { status: 403 }],
    [LOGIN, problem(21111)],
    [LOGIN, problem(21470)],
    [LOGIN, { status: 503, body: '<html>' }],
    ['POST /auth/token/redeem', problem(21301)],
    ['POST /auth/challenge', new Error('reset')],
    [KEYS, { body: '<html>' }],
    [KEYS, { body: [{ ...listedKey('broken'), certificate: 'AAAA' }] }],
  ])('%s answering %j blames no credentials, and leaves the call unsent', async (route, reply) => {
    const { ksef, always, seen } = scriptedKsef();
    always(route, reply);
    expect(await ksef.sessionStatus('S', options)).toMatchObject(UNSENT);
    expect(seen.events).not.toContain('take sessionMisc');
  });

  test('moves to the new status route once the old one is gone', async () => {
    const { ksef, always } = scriptedKsef();
    always('GET /auth/AU', { status: 404 });
    always('GET /auth/rev2/AU', status(200));
    expect((await ksef.logIn(options)).kind).toBe('done');
  });

  test('rests denied credentials, and tries mended ones at once', async () => {
    let token = 'wrong';
    const { ksef, clock, sent, always } = scriptedKsef({ credentials: async () => ({ token }) });
    always('GET /auth/AU', () => status(token === 'right' ? 200 : 450));
    for (let i = 0; i < 5; i++) expect((await ksef.logIn(options)).kind).toBe('denied');
    expect(sent(LOGIN)).toHaveLength(1);
    await clock.sleep(MINUTE_MS);
    await ksef.logIn(options);
    expect(sent(LOGIN)).toHaveLength(2);
    token = 'right';
    expect((await ksef.logIn(options)).kind).toBe('done');
  });

  test.each([
    [() => Promise.reject(new Error('No token file')), /No token file/],
    [async () => ({ token: 'x'.repeat(177) }), /too long/],
  ])('credentials that cannot be used are denied', async (credentials, message) => {
    const result = await scriptedKsef({ credentials }).ksef.logIn(options);
    expect(result).toEqual({ kind: 'denied', reason: 'credentials', message: expect.stringMatching(message) });
  });

  test('by certificate sends signed XML, and warns once a day of a near expiry', async () => {
    const certificate = certify(newKey('ec'), { to: '2027-01-20' });
    const { ksef, clock, sent, seen } = scriptedKsef({ credentials: async () => ({ certificate }) });
    for (let hour = 0; hour < 30; hour++) {
      expect((await ksef.logIn(options)).kind).toBe('done');
      await clock.sleep(60 * MINUTE_MS);
    }
    const [request] = sent('POST /auth/xades-signature');
    expect(request.headers['content-type']).toBe('application/xml');
    expect(request.body.toString()).toMatch(/<Challenge>CR<\/Challenge>.*<ds:SignatureValue>/s);
    expect(seen.logs.filter((line) => line.includes('expires at 2027-01-20'))).toHaveLength(2);
  });
});

describe('the access token', () => {
  test.each([0, 60, -60])('is refreshed before it expires, with KSeF’s clock %i minutes ahead', async (minutes) => {
    const { ksef, clock, sent } = scriptedKsef({ skewMs: minutes * MINUTE_MS });
    for (const waitMinutes of [0, 12, 2, 1]) {
      await clock.sleep(waitMinutes * MINUTE_MS);
      await ksef.sessionStatus('S', options);
    }
    expect(bearers(sent(CALL))).toEqual(['access-1', 'access-1', 'access-2', 'access-2']);
    expect(bearers(sent(REFRESH))).toEqual(['refresh-1']);
  });

  test('is refreshed by logIn well before a call would have to wait for it', async () => {
    const { ksef, clock, sent } = scriptedKsef();
    await ksef.logIn(options);
    await clock.sleep(10 * MINUTE_MS);
    await ksef.logIn(options);
    expect(sent(REFRESH)).toHaveLength(1);
  });

  test('stays in use while a refresh fails, and gives way to a full login after it expires', async () => {
    const { ksef, clock, sent, always } = scriptedKsef();
    always(REFRESH, { status: 500 });
    await ksef.logIn(options);
    await clock.sleep(14 * MINUTE_MS);
    await ksef.sessionStatus('S', options);
    await ksef.sessionStatus('S', options);
    expect(sent(REFRESH)).toHaveLength(1);
    await clock.sleep(2 * MINUTE_MS);
    expect(await ksef.sessionStatus('S', options)).toMatchObject(UNSENT);
    await ksef.sessionStatus('S', options);
    expect(bearers(sent(CALL))).toEqual(['access-1', 'access-1', 'access-2']);
  });

  test.each([problem(21301), problem(21304), { status: 401 }])(
    'a refresh answered by %j leads to a new login',
    async (reply) => {
      const { ksef, clock, sent, script } = scriptedKsef();
      await ksef.logIn(options);
      await clock.sleep(20 * MINUTE_MS);
      script(REFRESH, reply);
      expect((await ksef.sessionStatus('S', options)).kind).toBe('done');
      expect(sent(LOGIN)).toHaveLength(2);
    },
  );

  test('is renewed once for all the calls that a 401 turned back', async () => {
    const { ksef, sent, script, seen } = scriptedKsef();
    script(CALL, { status: 401 }, { status: 401 });
    const results = await Promise.all([ksef.sessionStatus('S', options), ksef.sessionStatus('S', options)]);
    expect(results.map(({ kind }) => kind)).toEqual(['done', 'done']);
    expect(bearers(sent(CALL))).toEqual(['access-1', 'access-1', 'access-2', 'access-2']);
    expect(seen.events.filter((event) => event === 'take sessionMisc')).toHaveLength(4);
  });

  test('a second 401 ends the call, and the next one logs in anew', async () => {
    const { ksef, sent, script } = scriptedKsef();
    script(CALL, { status: 401 }, { status: 401 });
    expect(await ksef.sessionStatus('S', options)).toMatchObject(UNSENT);
    expect((await ksef.sessionStatus('S', options)).kind).toBe('done');
    expect(sent(LOGIN)).toHaveLength(2);
  });

  test('that lacks a permission gives way to a full login, which reads the credentials again', async () => {
    const { ksef, clock, sent, always } = scriptedKsef();
    always(CALL, { status: 403, body: { reasonCode: 'missing-permissions' } });
    for (let i = 0; i < 3; i++) await ksef.sessionStatus('S', options);
    expect(sent(LOGIN)).toHaveLength(1);
    await clock.sleep(MINUTE_MS);
    await ksef.sessionStatus('S', options);
    expect(sent(LOGIN)).toHaveLength(2);
  });
});

describe('public keys', () => {
  const OPEN = 'POST /sessions/online';
  const opened = { status: 201, body: { referenceNumber: 'S', validUntil: '2027-01-04T22:00:00Z' } };
  const keyIds = (requests) => requests.map(({ body }) => body.encryption.publicKeyId);

  test('are fetched once for all contexts, and the newest valid one is used', async () => {
    const { ksef, setup, sent, always } = scriptedKsef();
    const ended = listedKey('ended', '2026-12-01', '2026-12-31');
    always(KEYS, {
      body: [listedKey('old'), listedKey('new', '2026-06-01'), ended, listedKey('future', '2028-01-01')],
    });
    always(OPEN, opened);
    await Promise.all([ksef, createKsef(setup)].map((client) => client.openOnline('FA(3)', options)));
    expect(sent(KEYS)).toHaveLength(1);
    expect(keyIds(sent(OPEN))).toEqual(['new', 'new']);
  });

  test('are fetched again on 21470, once', async () => {
    const { ksef, sent, script, always } = scriptedKsef();
    await ksef.logIn(options);
    always(KEYS, { body: [listedKey('key-2')] });
    script(OPEN, problem(21470), opened, problem(21470), problem(21470));
    expect((await ksef.openOnline('FA(3)', options)).kind).toBe('done');
    expect(await ksef.openOnline('FA(3)', options)).toMatchObject({ kind: 'refused', code: 21470 });
    expect(keyIds(sent(OPEN))).toEqual(['key-1', 'key-2', 'key-2', 'key-2']);
  });

  test('stay in use when the hourly renewal fails', async () => {
    const { ksef, clock, sent, always } = scriptedKsef();
    await ksef.logIn(options);
    await clock.sleep(61 * MINUTE_MS);
    always(KEYS, { status: 502 });
    always(OPEN, opened);
    expect((await ksef.openOnline('FA(3)', options)).kind).toBe('done');
    expect(sent(KEYS)).toHaveLength(2);
  });
});
