import { hash } from 'node:crypto';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readTallies } from '@ksef-pipeline/ledger/invoices/tallies';
import type { Ledger } from '@ksef-pipeline/ledger/ledger';
import { UNARCHIVED_SESSION } from '@ksef-pipeline/ledger/migrations/003-archive';
import { readLiveSessions } from '@ksef-pipeline/ledger/sessions';
import { sql } from 'kysely';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { type S3Server, startS3 } from '../../infra/servers/s3.ts';
import { useSimulator } from '../e2e/fixture.ts';
import { type Env, run, startServe } from '../e2e/harness.ts';
import type { Seller } from '../e2e/seller.ts';
import { control } from '../e2e/simulator-control.ts';
import { archivedHashes } from './cluster/archived.ts';
import { Nodes } from './cluster/nodes.ts';
import { audit, NO_FINDINGS } from './kafka/audit.ts';
import { range, TOPIC, useBroker } from './kafka/serve-fixture.ts';
import { committed, produce, topicSize } from './kafka/topics.ts';
import { openAt, usePostgres } from './postgres/fixture.ts';

/** With CLUSTER_INVOICES the run has KSeF's own limits and the default lease. The short one cannot wait for them. */
const FULL_SIZE = Number(process.env.CLUSTER_INVOICES ?? 0);
const INVOICES = FULL_SIZE || 3600;
const TIMES = FULL_SIZE ? { KSEF_BATCH_WINDOW: '5s' } : { KSEF_BATCH_WINDOW: '1s', KSEF_LEASE: '5s' };
const LIMITS = FULL_SIZE ? [] : ['--rate-limit', 'batchSession=10/100/3600'];
const WAVES = 6;
const URGENT_EVERY = 199;
const PATIENCE = { timeout: FULL_SIZE ? 900_000 : 180_000, interval: 250 };
const LONG = { timeout: PATIENCE.timeout * 2 };
const BUCKET = 'archive';

const kafka = useBroker();
const postgres = usePostgres();
// Slow uploads and verdicts keep sessions open for long enough to be hit.
const ksef = useSimulator([
  ...['--light', '--batch-ms', '700', '--online-ms', '100', ...LIMITS],
  ...['--fault', `upload_slow:bytes_per_second=${INVOICES * 10}`],
]);
const produced = new Map<string, string>();
let s3: S3Server;
let ledger: Ledger;
let sellers: Seller[];
let shared: Env;
let nodes: Nodes;

beforeAll(async () => {
  s3 = await startS3();
  ledger = await openAt(postgres.url, { outageWaitMs: 120_000 });
  sellers = range(1, 12).map((seed) => ksef.newSeller(seed));
  const config = join(ksef.folder, 'config.yaml');
  writeFileSync(config, JSON.stringify({ sellers: sellers.map(({ nip, env }) => ({ nip, token: env.KSEF_TOKEN })) }));
  const servers = { KSEF_URL: ksef.url, KAFKA_BROKERS: kafka.broker.address, DATABASE_URL: postgres.url };
  shared = {
    ...servers,
    ...(await s3.createBucket(BUCKET)),
    ...TIMES,
    KSEF_CONFIG: config,
    KSEF_WORKER_THREADS: '1',
  };
  nodes = new Nodes(ledger, () => ({ ...shared, KSEF_DATA_DIR: mkdtempSync(join(ksef.folder, 'node-')) }));
});
afterAll(() => Promise.all([ledger?.close(), s3?.close()]));

/** Produces the next sixth of the invoices, and gives a node that has one of its batches open at KSeF. */
async function nextWave(): Promise<string> {
  const sinceMs = Date.now();
  const events = range(produced.size, Math.min(Math.ceil(INVOICES / WAVES), INVOICES - produced.size)).map((number) => {
    const xml = sellers[number % sellers.length].invoice(number);
    produced.set(`order-${number}`, hash('sha256', xml, 'base64'));
    return JSON.stringify({ client_ref: `order-${number}`, xml, urgent: number % URGENT_EVERY === 0 });
  });
  await produce(kafka.broker, TOPIC, events);
  let busy: string | null | undefined;
  const findBusy = async () => {
    const batch = (await readLiveSessions(ledger)).find(
      ({ lane, opened_at_ms }) => lane === 'batch' && (opened_at_ms ?? 0) > sinceMs,
    );
    busy = batch && (await nodes.senders()).get(batch.context);
    return nodes.running.has(busy ?? '');
  };
  await expect.poll(findBusy, { ...PATIENCE, interval: 50 }).toBe(true);
  return busy as string;
}

const evenlySpread = () => expect.poll(() => nodes.shares(), PATIENCE).toEqual([4, 4, 4]);

async function killOne(): Promise<number> {
  const movedMs = await nodes.silence(await nextWave(), 'SIGKILL');
  await nodes.start();
  return movedMs;
}

async function freezeOne(): Promise<number> {
  const frozen = await nextWave();
  const movedMs = await nodes.silence(frozen, 'SIGSTOP');
  nodes.running.get(frozen)?.child.kill('SIGCONT');
  await evenlySpread();
  return movedMs;
}

async function countsByStatus() {
  const counts: Record<string, number> = {};
  for (const { status, count } of await readTallies(ledger)) counts[status] = (counts[status] ?? 0) + count;
  return counts;
}

const unarchived = () => ledger.db.selectFrom('sessions').select('id').where(sql.raw(UNARCHIVED_SESSION)).execute();

test('three nodes lose nothing and send nothing twice, whatever stops', LONG, async () => {
  for (const _ of range(0, 3)) await nodes.start();
  await evenlySpread();

  const movedMs = [await killOne(), await freezeOne()];
  await nextWave();
  await postgres.server.restart('crash');
  await nextWave();
  await s3.stop('SIGKILL');
  await Promise.any([...nodes.running.values()].map((node) => node.output(/The archive is behind/)));
  await nextWave();
  await Promise.all([s3.start(), kafka.broker.stop('SIGKILL').then(kafka.broker.start)]);
  movedMs.push(await killOne());

  await expect.poll(countsByStatus, PATIENCE).toEqual({ accepted: INVOICES });
  // A drain closes the online sessions, which are archived once they have ended.
  const survivors = [...nodes.running.values()];
  const ends = await Promise.all(survivors.map((node) => node.stop()));
  expect(ends.map(({ status }) => status)).toEqual([0, 0, 0]);
  nodes.running.clear();
  await nodes.start();
  await expect.poll(async () => [...(await readLiveSessions(ledger)), ...(await unarchived())], PATIENCE).toEqual([]);
  const withOutcome = async () => new Set((await kafka.outcomes()).map(({ client_ref }) => client_ref)).size;
  await expect.poll(withOutcome, { ...PATIENCE, interval: 2000 }).toBe(INVOICES);

  const summary = await control(ksef.url, 'GET', 'summary');
  const sessions = await ledger.db.selectFrom('sessions').select(['lane', 'state']).execute();
  const abandoned = sessions.filter(({ state }) => state === 'abandoned').length;
  console.log({ invoices: INVOICES, movedMs, sessions: sessions.length, abandoned, ...summary.duplicates_received });
  const findings = await audit(ksef.url, produced, await kafka.outcomes());
  expect(findings).toEqual({ ...NO_FINDINGS, duplicatesReceived: { batch: 0, online: expect.any(Number) } });
  expect(summary.throttled).toEqual({ own: 0, injected: 0, early: 0 });
  const archived = await archivedHashes(s3, BUCKET);
  expect([...produced].filter(([, hash]) => !archived.has(hash)).slice(0, 3)).toEqual([]);
  if (FULL_SIZE) expect(Math.max(...movedMs)).toBeLessThan(15_000);

  const logs = (await Promise.all(nodes.started.map((node) => node.stop()))).map(({ stderr }) => stderr).join('');
  if (process.env.CLUSTER_LOG) writeFileSync(process.env.CLUSTER_LOG, logs);
  expect(logs.includes(new URL(postgres.url).password)).toBe(false);
});

test('a ledger restored from that archive sends nothing when the whole topic is read again', LONG, async () => {
  const before = await control(ksef.url, 'GET', 'sessions');
  expect(before.length).toBeGreaterThan(0);
  const fresh = { DATABASE_URL: await postgres.server.createDatabase(), KSEF_DATA_DIR: join(ksef.folder, 'restored') };
  const env = { ...shared, ...fresh, KAFKA_GROUP_ID: 'again' };
  const restored = await run(['archive', 'restore', '--json'], { env });
  expect(restored.json()).toMatchObject([{ invoices: { accepted: INVOICES }, problems: [] }]);
  const node = await startServe({ env });
  await expect.poll(() => committed(kafka.broker, 'again', TOPIC), PATIENCE).toBe(await topicSize(kafka.broker, TOPIC));
  await node.stop();
  const [status] = (await run(['status', '--json'], { env })).json();
  expect(Object.entries(status.invoices).filter(([, count]) => count > 0)).toEqual([['accepted', INVOICES]]);
  expect(await control(ksef.url, 'GET', 'sessions')).toHaveLength(before.length);
});
