import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { useSimulator } from './fixture.ts';
import { run } from './harness.ts';
import { type Operated, startOperated } from './operator-api-fixture.ts';
import type { Seller } from './seller.ts';
import { control } from './simulator-control.ts';

const WAIT = { timeout: 60_000, interval: 100 };

const simulator = useSimulator(['--light', '--batch-ms', '0']);
let seller: Seller;
let service: Operated;

beforeAll(async () => {
  seller = simulator.newSeller();
  service = await startOperated(seller.env);
});

async function sendNow(some: { id: string }[], status: string) {
  await service.operate('sellers/send_now', {});
  await expect.poll(() => service.statusesOf(some), WAIT).toEqual(some.map(() => status));
}

test("every operator route is in /openapi.json, and refuses a producer's key and no key", async () => {
  const { paths } = await (await fetch(`${service.url}/openapi.json`)).json();
  const routes = Object.entries(paths).filter(([path]) => path.startsWith('/v1/operator/'));
  expect(routes).toHaveLength(21);
  for (const [path, methods] of routes) {
    const [[method, { summary, security }]] = Object.entries(methods);
    expect([summary.length > 0, security], path).toEqual([true, [{ key: ['operate'] }]]);
    const [address, body] = [path.replace('{id}', '1'), method === 'post' ? {} : undefined];
    expect((await service.call(address, body, service.producerKey)).status, path).toBe(403);
    expect((await service.call(address, body, '')).status, path).toBe(401);
  }
  const { properties } = paths['/v1/operator/invoices/replay'].post.requestBody.content['application/json'].schema;
  expect(Object.keys(properties.filter.properties)).toContain('error_code');
});

test('a rejected group is replayed once, and the dry run before it changes nothing', async () => {
  await control(simulator.url, 'PUT', 'faults/invoice_rejected', { probability: 1 });
  const rejected = await service.submit(seller.invoice(1), seller.invoice(2));
  await sendNow(rejected, 'rejected');
  await control(simulator.url, 'DELETE', 'faults');
  const [{ filter }] = (await service.operate('overview')).problems;

  const dry = await service.operate('invoices/replay', { filter, dry_run: true });
  expect(dry).toMatchObject({ dry_run: true, matched: 2, done: { queued: 2 }, complete: true });
  expect(await service.statusesOf(rejected)).toEqual(['rejected', 'rejected']);
  await service.operate('invoices/replay', { filter: dry.filter });
  await sendNow(rejected, 'accepted');

  const again = await service.operate('invoices/replay', { filter: { ids: rejected.map(({ id }) => id) } });
  expect(again).toMatchObject({ done: {}, skipped: [{ reason: 'accepted', count: 2 }] });
  const { history, batch } = await service.operate(`invoices/${rejected[0].id}`);
  expect(history).toContainEqual(expect.objectContaining({ event: 'replay', who: 'night-shift' }));
  expect(await (await service.call(`/v1/operator/batches/${batch.id}/upo`)).text()).toContain(rejected[0].hash);
  expect((await service.call(`/v1/operator/batches/${batch.id}/upo?page=2`)).status).toBe(404);
});

test("the dry run's filter leaves out an invoice that arrives before the confirmation", async () => {
  const before = await service.submit(seller.invoice(10));
  const dry = await service.operate('invoices/cancel', { filter: { status: 'queued' }, dry_run: true });
  const after = await service.submit(seller.invoice(11));
  expect(await service.operate('invoices/cancel', { filter: dry.filter })).toMatchObject({ done: { cancelled: 1 } });
  expect(await service.statusesOf([...before, ...after])).toEqual(['cancelled', 'queued']);
  const [{ who, action }] = (await service.operate('actions?limit=1')).actions;
  expect([who, action]).toEqual(['night-shift', 'cancel']);
});

test('pages of a search join up', async () => {
  await service.submit(...[20, 21, 22].map((number) => seller.invoice(number)));
  const first = await service.operate('invoices?limit=2');
  const second = await service.operate(`invoices?limit=1&cursor=${first.next}`);
  const numbers = [...first.invoices, ...second.invoices].map((invoice) => invoice.invoice_number);
  expect(numbers).toEqual(['FV/22', 'FV/21', 'FV/20']);
});

test.for([
  ['invoices/cancel', { filter: {} }, 'Choose the invoices'],
  ['invoices/cancel', { filter: { status: 'queued' }, dryrun: true }, 'dryrun'],
  ['invoices/cancel', { filter: { status: 'queued' }, dry_run: 'yes' }, 'dry_run'],
  ['sellers/pause', { seller: '' }, 'must not be empty'],
  ['sellers/pause', { seller: '1197690766' }, 'neither the settings nor the ledger'],
  ['replay/topic', {}, 'with from_offset or since'],
  ['replay/dead_letters', {}, 'Set KAFKA_BROKERS'],
  ['replay/archive', { filter: { status: 'held' } }, 'status'],
  ['invoices?status=lost', undefined, 'must be one of'],
  ['invoices?limit=1001', undefined, 'limit'],
  ['series?span=soon', undefined, 'span'],
])('%s refuses %j', async ([path, body, cause]) => {
  const response = await service.call(`/v1/operator/${path}`, body);
  expect([response.status, (await response.json()).error.message]).toEqual([422, expect.stringContaining(cause)]);
});

test('the archive is replayed into a new ledger, and nothing is registered a second time', async () => {
  const lost = simulator.newSeller();
  const [sent] = (await run(['submit', '-', '--json'], { ...lost, input: lost.event(1) })).json();
  await run(['archive', 'write'], lost);
  const archive = join(lost.env.KSEF_DATA_DIR, 'archive');
  const fresh = await startOperated({ ...lost.env, KSEF_DATA_DIR: join(lost.cwd, 'new'), KSEF_ARCHIVE_DIR: archive });

  expect(await fresh.operate('replay/archive', { dry_run: true })).toMatchObject({ inputs: { new: 1 } });
  expect((await fresh.operate('invoices')).invoices).toEqual([]);
  expect(await fresh.operate('replay/archive', {})).toMatchObject({ inputs: { new: 1 }, complete: true });
  await fresh.operate('sellers/send_now', {});
  await expect.poll(async () => (await fresh.operate('invoices')).invoices[0].ksef_number, WAIT).toBe(sent.ksef_number);
});
