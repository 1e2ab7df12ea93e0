import { API_ROUTES } from '@ksef-pipeline/simulator/dispatch';
import { loggedIn } from '@ksef-pipeline/simulator/testing/test-caller';
import { SELLER, testInvoice, testInvoices } from '@ksef-pipeline/simulator/testing/test-invoice';
import { describe, expect, test } from 'vitest';
import { TrafficCheck } from './open-api.ts';
import { signedLogin } from './signed-login.ts';

const UNKNOWN = '20261005-SB-0000000000-0000000000-00';
const dateRange = {
  dateType: 'PermanentStorage',
  from: '2026-10-01T00:00:00Z',
  restrictToPermanentStorageHwmDate: true,
};
const filters = { subjectType: 'Subject1', dateRange };

async function checked(options = {}) {
  const check = new TrafficCheck();
  const setup = await loggedIn(options, (simulator) => async (request) => {
    const reply = await simulator.handle(request);
    check.observe(request, reply);
    return reply;
  });
  return { ...setup, check };
}

async function tourSessions({ caller, simulator }) {
  const batch = await caller.openBatch([...testInvoices(12), testInvoice('FV/1'), 'broken']);
  await caller.session(batch.reference);
  await batch.close();
  await batch.upload();
  await batch.close();
  await batch.close();
  const [{ ksefNumber }] = simulator.accepted();
  const [page] = (await caller.session(batch.reference)).upo.pages;
  const paths = ['invoices', 'invoices/failed', `upo/${page.referenceNumber}`, `invoices/ksef/${ksefNumber}/upo`];
  for (const path of [...paths, `upo/${UNKNOWN}`]) await caller.call(`GET /sessions/${batch.reference}/${path}`);
  const online = await caller.openOnline();
  for (const xml of [testInvoice('online'), 'broken']) {
    const { referenceNumber } = (await caller.send(online, xml)).json;
    for (const end of ['', '/upo']) await caller.call(`GET /sessions/${online}/invoices/${referenceNumber}${end}`);
  }
  await caller.send(online, 'x', { encryptedInvoiceSize: 1 });
  simulator.setFault('online_maintenance', { count: 1 });
  await caller.send(online, 'x');
  await caller.call(`POST /sessions/online/${online}/close`);
  for (const path of ['?sessionType=Batch', '?sessionType=Online', '', `/${UNKNOWN}`])
    await caller.call(`GET /sessions${path}`);
}

async function tourDownloads({ caller, clock, simulator }) {
  clock.atMs += 1000;
  const [{ ksefNumber }, dropped] = simulator.accepted();
  simulator.drop(dropped.ksefNumber);
  for (const number of [ksefNumber, dropped.ksefNumber]) await caller.call(`GET /invoices/ksef/${number}`);
  let reference = '';
  for (const changed of [{ from: '2026-10-06T00:00:00Z' }, { dateType: 'Issue' }, { dateType: 'Invoicing' }, {}]) {
    const query = { ...filters, dateRange: { ...dateRange, ...changed } };
    await caller.call('POST /invoices/query/metadata', query);
    const started = await caller.call('POST /invoices/exports', {
      encryption: await caller.encryption(),
      filters: query,
    });
    reference = started.json.referenceNumber;
    await caller.call(`GET /invoices/exports/${reference}`);
  }
  await caller.call(`GET /invoices/exports/${UNKNOWN}`);
  for (const days of [2, 6]) {
    clock.atMs += days * 86_400_000;
    await caller.logIn();
    await caller.call(`GET /invoices/exports/${reference}`);
  }
}

async function tourLimitsAndLogin({ caller, simulator }) {
  const limits = (await caller.call('GET /limits/context')).json;
  await caller.call('POST /testdata/limits/context/session', limits);
  await caller.call('DELETE /testdata/limits/context/session');
  await caller.call('POST /testdata/rate-limits', { rateLimits: { sessionList: { perSecond: 0 } } });
  await caller.call('GET /sessions?sessionType=Batch');
  await caller.call('POST /testdata/rate-limits/production');
  await caller.call('GET /rate-limits');
  await caller.call('DELETE /testdata/rate-limits');
  await signedLogin(caller, { edit: (xml) => xml.replace(SELLER, '1111111111') });
  await caller.finishLogin((await signedLogin(caller)).json);
  await caller.refresh();
  await caller.call('DELETE /auth/sessions/current');
  await caller.refresh();
  simulator.grantToken({ credential: 'reader', permissions: ['InvoiceRead'] });
  await caller.logIn({ token: 'reader' });
  const { permissions } = (await caller.call('POST /permissions/query/personal/grants', {})).json;
  expect(permissions).toMatchObject([{ permissionScope: 'InvoiceRead' }]);
  await caller.logIn({ skewMs: 1 });
  await caller.openOnline();
  await caller.call('GET /rate-limits', undefined, { authorization: 'Bearer expired' });
}

describe.each([
  ['the older format', {}],
  ['problem details', { 'x-error-format': 'problem-details' }],
])('with errors as %s', (_, headers) => {
  test('every route of the simulator answers as the OpenAPI file says', async () => {
    const setup = await checked({ queryInvoicesMax: 10 });
    setup.caller.headers = headers;
    await tourSessions(setup);
    await tourDownloads(setup);
    await tourLimitsAndLogin(setup);
    const { check } = setup;
    expect(check.responseProblems).toEqual([]);
    expect(check.succeeded().sort()).toEqual(
      API_ROUTES.map(({ on }) => on.replace(' /v2', ' '))
        .filter((on) => !on.includes('/storage/'))
        .sort(),
    );
    const statuses = new Set([...check.seen].map((entry) => entry.slice(0, 3)));
    expect([...statuses].sort()).toEqual(['200', '201', '202', '204', '400', '401', '403', '410', '429']);
  });
});

test('the check notices a request or a response that does not fit', async () => {
  const { caller, check } = await checked();
  expect([check.requestProblems, check.responseProblems]).toEqual([[], []]);
  await caller.call('GET /sessions?pageSize=5');
  expect(check.requestProblems).toEqual([expect.stringContaining('>= 10'), expect.stringContaining('sessionType')]);
  const faulty = await checked({ faults: { unknown_fields: { count: 1 } } });
  expect(faulty.check.responseProblems).toEqual([expect.stringContaining('addedWithoutNotice')]);
});
