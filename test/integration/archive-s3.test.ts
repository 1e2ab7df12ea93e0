import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { HeadObjectCommand, ListObjectVersionsCommand, PutObjectCommand } from '@aws-sdk/client-s3';
import { s3Store } from '@ksef-pipeline/archive/s3';
import { lazyConnection } from '@ksef-pipeline/archive/s3-connection';
import { createTransport } from '@ksef-pipeline/ksef/transport';
import pLimit from 'p-limit';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { KMS_KEY_ID, type S3Server, startS3 } from '../../infra/servers/s3.ts';
import { keysOf, storeContract } from '../../libs/archive/test/store-contract.ts';
import { installationOf, tomorrow } from '../e2e/archive-steps.ts';
import { useSimulator } from '../e2e/fixture.ts';
import { startServe } from '../e2e/harness.ts';

const simulator = useSimulator(['--light', '--batch-ms', '0']);
const direct = createTransport({ httpsProxy: '' });
let s3: S3Server;
let buckets = 0;

beforeAll(async () => {
  s3 = await startS3();
});
afterAll(async () => {
  await direct.close();
  await s3?.close();
});

async function newBucket(options = {}, prefix = '', transport = direct.transport) {
  const Bucket = `bucket-${++buckets}`;
  const env = await s3.createBucket(Bucket, options);
  const connection = lazyConnection({ transport, endpoint: s3.endpoint, credentials: s3.credentials });
  const versions = async () => (await s3.client.send(new ListObjectVersionsCommand({ Bucket }))).Versions ?? [];
  return { Bucket, env, versions, store: s3Store(connection, { bucket: Bucket, prefix }) };
}

storeContract(async () => (await newBucket({}, 'ksef/test/')).store);

test('a listing goes past the first page', async () => {
  const { Bucket, store } = await newBucket();
  const keys = Array.from({ length: 1001 }, (_, number) => `many/${number}`);
  await pLimit(16).map(keys, (Key) => s3.client.send(new PutObjectCommand({ Bucket, Key, Body: 'x' })));
  expect(await keysOf(store, 'many/')).toEqual(keys.sort());
});

test('bytes that change on the way are not stored', async () => {
  const garbling = (request) => direct.transport({ ...request, body: request.body && Buffer.from('bbbb') });
  const { store } = await newBucket({}, '', garbling);
  await expect(store.put('file', Buffer.from('aaaa'))).rejects.toThrow(/sha256|md5/i);
  expect(await keysOf(store)).toEqual([]);
});

test('with encryption and Object Lock, nothing is written twice and purge says what must stay', async () => {
  const seller = simulator.newSeller();
  const { Bucket, env, store, versions } = await newBucket({ objectLock: true });
  const guards = { S3_ENCRYPTION: 'aws:kms', S3_KMS_KEY_ID: KMS_KEY_ID, S3_LOCK_MODE: 'compliance', S3_LOCK_FOR: '1d' };
  const site = installationOf(seller, { ...env, ...guards });
  const sent = await site.command(['submit', '-'], 0, seller.event(1) + seller.event(2));
  expect(sent.stderr.trim().split('\n').slice(1).join()).not.toMatch(/warn/i);
  const [Key] = await keysOf(store, 'sent/');
  const head = await s3.client.send(new HeadObjectCommand({ Bucket, Key }));
  expect(head).toMatchObject({ ServerSideEncryption: 'aws:kms', ObjectLockMode: 'COMPLIANCE' });
  expect(await site.inspect([sent.json()[1].id], '', store)).toMatchObject({ xml: [seller.invoice(2)], segments: [] });
  await store.put(Key, await store.get(Key));
  expect(await versions()).toHaveLength(2);

  const left = [{ key: Key, problem: expect.stringContaining('locked until') }];
  expect(await site.report(['purge', '--before', tomorrow()], 1)).toMatchObject({ invoices: 2, files_left: left });
  site.dropLedger();
  await site.command(['archive', 'restore']);
  expect((await site.inspect([sent.json()[1].id], '', store)).xml).toEqual([undefined]);
  expect(await site.report(['purge', '--before', tomorrow()], 1)).toMatchObject({ invoices: 0, files_left: left });
  expect(await versions()).toHaveLength(3);
});

test('purge removes every version from a versioned bucket, through HTTPS_PROXY', async () => {
  const seller = simulator.newSeller();
  const { env, store, versions } = await newBucket({ objectLock: true });
  const ours = [s3.endpoint, simulator.url].map((url) => new URL(url).host);
  const tunnels = new Set();
  const proxy = createServer().on('connect', ({ url }, socket) => {
    tunnels.add(url);
    if (!ours.includes(url)) return socket.destroy();
    socket.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
    socket.pipe(connect(Number(url.split(':')[1]), '127.0.0.1').on('error', () => {})).pipe(socket);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close());
  const HTTPS_PROXY = `http://127.0.0.1:${proxy.address().port}`;
  const site = installationOf(seller, { ...env, S3_ENCRYPTION: 'AES256', HTTPS_PROXY });
  await site.submit([seller.event(1)]);
  expect([...tunnels].sort()).toEqual(ours.sort());

  expect(await site.report(['purge', '--before', tomorrow()])).toMatchObject({ files: 1, files_left: [] });
  const keys = ['archive.json', expect.stringContaining('.r2.')];
  expect([(await versions()).map(({ Key }) => Key), await keysOf(store)]).toEqual([keys, keys]);
});

test('an outage delays only the archive', async () => {
  const seller = simulator.newSeller();
  const { env, store } = await newBucket();
  const site = installationOf(seller, env);
  const serve = await startServe({ env: site.env });
  await s3.stop('SIGKILL');
  const [{ id, status }] = await site.submit([seller.event(1)]);
  await serve.output(/The archive is behind/);
  expect([status, (await site.inspect([id], '', store)).xml]).toEqual(['accepted', [seller.invoice(1)]]);
  expect((await site.command(['archive', 'verify'], 2)).stderr).toContain('cannot be reached');

  await s3.start();
  await serve.output(/Sessions are archived/);
  expect((await serve.stop()).status).toBe(0);
  expect(await site.inspect([id], '', store)).toMatchObject({ xml: [seller.invoice(1)], segments: [] });
  expect(await site.report(['archive', 'verify'])).toMatchObject({ invoices: 1, sessions_waiting: 0, problems: [] });
});

test('xml_s3 is fetched from under the prefix, and from nowhere else', async () => {
  const seller = simulator.newSeller();
  const { Bucket, env } = await newBucket();
  const site = installationOf(seller, { ...env, S3_INPUT_PREFIX: `s3://${Bucket}/{account}` });
  const objects = {
    'default/faktura żółta #1+%20?.xml': seller.invoice(1, { attachmentBytes: 2_000_000 }),
    'default/huge.xml': Buffer.alloc(4_000_001),
    'defaults.xml': seller.invoice(2),
  };
  for (const [Key, Body] of Object.entries(objects)) await s3.client.send(new PutObjectCommand({ Bucket, Key, Body }));
  const event = (key: string) => `${JSON.stringify({ xml_s3: `s3://${Bucket}/${key}` })}\n`;
  const keys = [...Object.keys(objects), 'default/../defaults.xml', 'default/%2e%2e/defaults.xml', 'default/none.xml'];
  const outcomes = await site.submit(keys.map(event), 1);
  expect(outcomes.map(({ status, error }) => error?.message ?? status)).toEqual([
    'accepted',
    expect.stringContaining('more than 4000000 bytes'),
    expect.stringContaining(`must start with s3://${Bucket}/default/`),
    expect.stringContaining('must name one object'),
    expect.stringContaining('names no object'),
    expect.stringContaining('names no object'),
  ]);

  const locked = installationOf(seller, { ...site.env, AWS_SECRET_ACCESS_KEY: 'wrong' });
  await locked.command(['submit', '-'], 2, event('default/later.xml'));
  expect((await site.inspect()).rows).toHaveLength(keys.length);
});
