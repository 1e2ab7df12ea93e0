import { sampleNip } from '@ksef-pipeline/invoice/samples';
import { expect, test } from 'vitest';
import { certify, newKey as newPrivateKey } from '../../libs/ksef/test/certificates.ts';
import { newKey, startService } from './api-service.ts';
import { useSimulator } from './fixture.ts';
import { run, startSimulatorProcess } from './harness.ts';

const simulator = useSimulator(['--batch-ms', '0', '--online-ms', '0']);
const WAIT = { prefer: 'wait=60' };
const TILL = { urgent: true, offline_fallback: true };

function offlineCertificate(seller) {
  const { certificate, privateKey } = certify(newPrivateKey('ec'));
  seller.save('offline.crt', certificate.toString());
  seller.save('offline.key', privateKey.export({ format: 'pem', type: 'pkcs8' }));
  return { KSEF_OFFLINE_CERT_FILE: `${seller.cwd}/offline.crt`, KSEF_OFFLINE_KEY_FILE: `${seller.cwd}/offline.key` };
}

test('every 202 survives an immediate SIGKILL, and so does its stored answer', async () => {
  const { env, invoice } = simulator.newSeller();
  const key = await newKey(env);
  const first = await startService(env);
  const answered = new Map();
  const request = (number: number) => ({ json: { xml: invoice(number) }, 'idempotency-key': `k${number}` });
  const tills = Array.from({ length: 16 }, async (_, till) => {
    for (let number = till; ; number += 16) {
      const { status, body } = await first.as(key)('/v1/invoices', request(number));
      if (status === 202 && answered.set(number, body).size === 100) first.child.kill('SIGKILL');
    }
  });
  await Promise.allSettled(tills);
  await first.ended;

  const second = await startService({ ...env, KSEF_BATCH_WINDOW: '100ms', KSEF_API_RPS: '10000' });
  const call = second.as(key);
  for (const [number, body] of answered) {
    expect(await call('/v1/invoices', request(number))).toMatchObject({ status: 202, body });
  }
  const invoices = [...answered.keys()].map((number) => ({ xml: invoice(number) }));
  const { results } = (await call('/v1/invoices/batch', { json: { invoices }, ...WAIT })).body;
  expect(results).toMatchObject([...answered.values()].map(({ id }) => ({ id, status: 'accepted' })));

  const conflict = await call('/v1/invoices', { json: { xml: invoice(5000, { number: results[0].invoice_number }) } });
  expect(conflict).toMatchObject({ status: 409, body: { error: { code: 'duplicate_number' } } });
  const stranger = { number: results[0].invoice_number, buyerNip: sampleNip(7), selfBilling: true };
  const probe = await call('/v1/invoices', { json: { xml: invoice(5001, stranger) } });
  expect([conflict.body.error.details.original_ksef_number, probe.body.error.details]).toEqual([
    results[0].ksef_number,
    null,
  ]);
  expect((await run(['keys', 'revoke', 'till'], { env })).status).toBe(0);
  expect((await call('/v1/account')).status).toBe(401);
  const { stdout } = await run(['keys', 'list'], { env });
  const { status, stderr } = await second.stop();
  expect([status, stdout]).toEqual([0, expect.stringContaining('till')]);
  const actions = await run(['actions', '--json'], { env });
  const recorded = { who: expect.stringMatching(/.@./), selection: { name: 'till' } };
  expect(actions.json()).toMatchObject(['revoke_key', 'create_key'].map((action) => ({ action, ...recorded })));
  expect(stdout + stderr + actions.stdout).not.toContain(key);
});

test("a session's UPO goes only to an account that owns all of it, or to an operator", async () => {
  const seller = simulator.newSeller();
  const config = seller.save('settings.yaml', 'accounts: [{ name: other, sellers: all }]');
  const env = { ...seller.env, KSEF_CONFIG: `${seller.cwd}/${config}` };
  const keys = [await newKey(env), await newKey(env, '--account', 'other'), await newKey(env, '--scopes', 'operate')];
  const service = await startService(env);
  const [ours, theirs, operator] = keys.map(service.as);
  const post = async (call, number: number) =>
    (await call('/v1/invoices', { json: { xml: seller.invoice(number) } })).body;
  // `submit` sends what is queued with its own invoice, as the default account.
  const flush = (number: number) => run(['submit', '-'], { env, input: seller.event(number) });

  const alone = await post(ours, 1);
  await flush(2);
  const shared = [await post(ours, 3), await post(theirs, 4)];
  await flush(5);
  const { ksef_number } = (await ours(`/v1/invoices/${alone.id}`)).body;
  expect(await ours(`/v1/invoices/${alone.id}/upo`)).toMatchObject({ body: expect.stringContaining(ksef_number) });
  for (const [index, call] of [ours, theirs].entries()) {
    const path = `/v1/invoices/${shared[index].id}`;
    expect(await call(`${path}/upo`)).toMatchObject({ status: 403, body: { error: { code: 'upo_shared' } } });
    expect((await operator(`${path}/upo`)).body).toContain('FV/4');
    expect((await call(`${path}/xml`)).body).toBe(seller.invoice(3 + index));
  }
  await service.stop();
});

test('a till gets the number, and once the budget is spent both QR links without waiting', async () => {
  const ksef = await startSimulatorProcess([
    '--online-ms',
    '0',
    '--batch-ms',
    '600000',
    '--rate-limit',
    'invoiceSend=10/30/1',
  ]);
  const seller = simulator.newSeller();
  // The wait outlasts the test, so an answer cannot have come from its end.
  const env = { ...seller.env, ...offlineCertificate(seller), KSEF_URL: ksef.url, KSEF_FALLBACK_WAIT: '10m' };
  const key = await newKey(env);
  const service = await startService(env);
  const sell = (number: number) => service.as(key)('/v1/invoices', { json: { xml: seller.invoice(number), ...TILL } });
  expect(await sell(1)).toMatchObject({
    status: 200,
    body: { status: 'accepted', lane: 'online', certificate_url: null },
  });
  const { status, body } = await sell(2);
  expect([status, body.ksef_number]).toEqual([202, null]);
  expect([body.verification_url, body.certificate_url, body.deadline]).toEqual([
    expect.stringContaining('/invoice/'),
    expect.stringContaining('/certificate/'),
    expect.any(String),
  ]);
  expect((await service.as(key)(`/v1/invoices/${body.id}/qr?code=2`)).body).toContain('CERTYFIKAT');

  await ksef.stop();
  expect((await sell(3)).body.certificate_url).toContain('/certificate/');
  expect((await fetch(`${service.url}/readyz`)).status).toBe(200);
  await service.stop('SIGKILL');
});

test('a till whose wait ends with the invoice in flight gets both QR links', async () => {
  const ksef = await startSimulatorProcess(['--online-ms', '600000']);
  const seller = simulator.newSeller();
  const env = { ...seller.env, ...offlineCertificate(seller), KSEF_URL: ksef.url, KSEF_FALLBACK_WAIT: '10m' };
  const key = await newKey(env);
  const service = await startService(env);
  const sell = (fields) => service.as(key)('/v1/invoices', { json: fields, prefer: 'wait=1' });
  const [till, other] = await Promise.all([
    sell({ xml: seller.invoice(1), ...TILL }),
    sell({ xml: seller.invoice(2), urgent: true }),
  ]);
  expect(till).toMatchObject({ status: 202, body: { lane: 'online', certificate_url: expect.any(String) } });
  expect(other).toMatchObject({ status: 202, body: { certificate_url: null } });
  await Promise.all([service.stop('SIGKILL'), ksef.stop()]);
});
