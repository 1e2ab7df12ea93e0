import { once } from 'node:events';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { sampleNip } from '@ksef-pipeline/invoice/samples';
import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { BUYER, event, openSite, SELLER } from './api-fixture.ts';

const OTHER = sampleNip(9);
const TWO_ACCOUNTS = {
  accounts: [
    { name: 'ours', sellers: [SELLER] },
    { name: 'theirs', sellers: [OTHER] },
  ],
};

test('one account can neither read nor submit for another', async () => {
  const site = await openSite(TWO_ACCOUNTS);
  const ours = site.as(await site.key({ account: 'ours' }));
  const theirs = site.as(await site.key({ account: 'theirs' }));
  const invoice = event({ client_ref: 'order-1' });
  const { id } = (await ours.post(invoice)).body;
  for (const part of ['', '/xml', '/upo', '/qr']) {
    expect(await theirs.get(`/v1/invoices/${id}${part}`)).toMatchObject({ status: 404, code: 'not_found' });
  }
  for (const query of ['', `?ids=${id}`, '?client_ref=order-1', '?account=ours', `?q=${id}`, `?seller=${SELLER}`]) {
    expect((await theirs.get(`/v1/invoices${query}`)).body.invoices).toEqual([]);
    expect((await ours.get(`/v1/invoices${query}`)).body.invoices).toMatchObject([{ id }]);
  }
  const attempts = [
    invoice,
    event(),
    event({ context: OTHER }),
    event({ context: SELLER }, { sellerNip: OTHER }),
    { xml: invoice.xml.replace('<P_1>', '<P_0/><P_1>') },
  ];
  for (const attempt of attempts) {
    expect(await theirs.post(attempt)).toMatchObject({ status: 403, code: 'seller_not_allowed' });
  }
  expect((await site.as(await site.key({ account: 'theirs', mode: 'test' })).post(event())).status).toBe(403);
  expect(await site.rows('invoices')).toHaveLength(1);
  expect(Object.keys((await theirs.get('/v1/account')).body.ksef_budgets)).toEqual([]);
  expect(Object.keys((await ours.get('/v1/account')).body.ksef_budgets)).toEqual([SELLER]);
  expect((await theirs.post(event({}, { buyerNip: OTHER, selfBilling: true }))).status).toBe(202);
  expect((await site.as(await site.key({ scopes: ['operate'] })).get(`/v1/invoices/${id}`)).status).toBe(200);
});

test('every route but health and the description needs a key, with its scope', async () => {
  const site = await openSite();
  const { paths } = (await site.app.inject('/openapi.json')).json();
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, { security }]) => ({ method, url: path.replace('{id}', '1'), security })),
  );
  const keyless = [];
  const [submitter, reader] = [await site.key({ scopes: ['submit'] }), await site.key({ scopes: ['read'] })];
  for (const { method, url, security } of routes) {
    if ((await site.app.inject({ method, url })).statusCode !== 401) keyless.push(url);
    const [scope] = security[0]?.key ?? [];
    if (scope) expect((await site.as(scope === 'read' ? submitter : reader).call({ method, url })).status).toBe(403);
  }
  expect(keyless).toEqual(['/healthz', '/readyz']);
  expect(routes.length).toBeGreaterThan(12);
});

test('answers fit the schemas that the API publishes', async () => {
  const site = await openSite({ accounts: [{ spend_limit: 1 }] });
  const { schemas } = (await site.app.inject('/openapi.json')).json().components;
  const ajv = new Ajv({ validateFormats: false });
  const answers = [
    ['Outcome', await site.client.post(event())],
    ['Outcome', await site.client.post({ xml: 'x' })],
    ['Error', await site.client.post(event())],
    ['Error', await site.client.get('/nowhere')],
    ['Account', await site.client.get('/v1/account')],
  ];
  for (const [name, { body }] of answers) expect(ajv.validate(schemas[name], body), ajv.errorsText()).toBe(true);
  expect(ajv.validate(schemas.Outcome, answers[2][1].body)).toBe(false);
});

test('bare XML takes its fields from headers, and comes back as it was, unable to run as a page', async () => {
  const site = await openSite();
  const { xml } = event();
  const ref = Buffer.from('zamówienie-1').toString('latin1');
  const { body } = await site.client.post(xml, { 'content-type': 'application/xml', 'ksef-client-ref': ref });
  expect(body.client_ref).toBe('zamówienie-1');
  expect(await site.client.get(`/v1/invoices/${body.id}/xml`)).toMatchObject({
    body: xml,
    headers: { 'content-security-policy': expect.stringContaining('sandbox') },
  });
  expect((await site.client.get(`/v1/invoices/${body.id}/qr`)).body).toContain('>OFFLINE</text>');
  expect((await site.client.get(`/v1/invoices/${body.id}/qr?format=png`)).body.slice(1, 4)).toBe('PNG');
  for (const part of ['qr?code=2', 'upo']) {
    expect((await site.client.get(`/v1/invoices/${body.id}/${part}`)).code).toBe('no_document');
  }
});

test('bad requests are told their cause', async () => {
  const { client } = await openSite();
  const json = { 'content-type': 'application/json' };
  const gzip = { ...json, 'content-encoding': 'gzip' };
  const batch = (payload) => client.call({ method: 'POST', url: '/v1/invoices/batch', payload }, json);
  expect((await client.post(gzipSync(JSON.stringify(event())), gzip)).status).toBe(202);
  const cases = [
    [await client.post(gzipSync(Buffer.alloc(50_000_000)), gzip), 413, 'body_too_large'],
    [await client.post(Buffer.alloc(1_000_001), json), 413, 'body_too_large'],
    [await client.post('plain', gzip), 400, 'bad_request'],
    [await client.post('plain', { ...json, 'content-encoding': 'br' }), 415, 'unsupported_media_type'],
    [await client.post('', json), 422, 'invalid_parameter'],
    [await client.post('{"xml": ', json), 422, 'bad_event'],
    [await client.post(event(), { 'idempotency-key': 'k'.repeat(256) }), 422, 'invalid_parameter'],
    [await batch('[{}]'), 422, 'invalid_parameter'],
    [await client.get('/v1/invoices?stauts=held'), 422, 'invalid_parameter'],
    [await client.get('/v1/invoices?limit=5000'), 422, 'invalid_parameter'],
    [await client.get('/v1/invoices/99999999999999999999'), 404, 'not_found'],
    [await client.get('/v1/invoices/%zz'), 400, 'bad_request'],
  ];
  for (const [reply, status, code] of cases) expect(reply).toMatchObject({ status, code });

  const notUtf8 = Buffer.from('{"invoices": [{"xml": "<a>\xb3</a>"}, {"xml": oops}, ', 'latin1');
  const mixed = await batch(
    Buffer.concat([notUtf8, Buffer.from(`${JSON.stringify(event({}, { buyerNip: BUYER }))}]}`)]),
  );
  expect(mixed.body.results.map(({ status }) => status)).toEqual(['invalid', 'invalid', 'queued']);
});

test('a client that never finishes its request is cut off', async () => {
  const site = await openSite();
  const { app } = await site.start({}, { requestTimeoutMs: 200 });
  await app.listen({ host: '127.0.0.1', port: 0 });
  const head = `POST /v1/invoices HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer ${site.liveKey}\r\nContent-Length: 9\r\n`;
  const replies = [head, `${head}\r\n{`].map(async (unfinished) => {
    const socket = connect(app.server.address().port, '127.0.0.1');
    await once(socket, 'connect');
    socket.write(unfinished);
    return text(socket);
  });
  for (const reply of await Promise.all(replies)) expect(reply).toMatch(/^HTTP\/1.1 408 /);
});

test('readiness follows the ledger and the drain, which ends waits and refuses invoices', async () => {
  const site = await openSite();
  const probes = async () => [
    (await site.app.inject('/healthz')).statusCode,
    (await site.app.inject('/readyz')).statusCode,
  ];
  expect(await probes()).toEqual([200, 200]);
  const mend = await site.lose('meta');
  expect(await probes()).toEqual([200, 503]);
  await mend();
  const recorded = once(site.engine.core.events, 'recorded');
  const waiting = site.client.post(event(), { prefer: 'wait=60' });
  await recorded;
  site.draining.abort();
  expect(await waiting).toMatchObject({ status: 202, body: { status: 'queued' } });
  expect(await probes()).toEqual([200, 503]);
  expect(await site.client.post(event())).toMatchObject({ status: 503, code: 'unavailable' });
}, 30_000);
