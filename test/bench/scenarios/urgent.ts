import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { table } from '@ksef-pipeline/cli/report/text';
import { DatabaseSync } from '@photostructure/sqlite';
import { Pool } from 'undici';
import { run, startServe } from '../../e2e/harness.ts';
import type { Bench } from '../bench.ts';
import { withStandIn } from '../measure.ts';
import { benchSeller } from '../submit-job.ts';

const KSEF_MS = 100;
const IDLE_SENDS = 200;
const WARM_UP_SENDS = 20;
/** One at a time with this rest is still 70 times KSeF's own allowance of 180 an hour. */
const GAP_MS = 150;
const BULK_REQUESTS_AT_ONCE = 4;
/** One load lasts for some 60 sends, which are too few for a 99th percentile. */
const LOADS = 4;

/** What the pipeline adds to KSeF's own time for an urgent invoice over HTTP: idle, and while a bulk load goes through it. */
export async function measure(bench: Bench): Promise<void> {
  const standIn = ['--no-rate-limits', '--online-ms', `${KSEF_MS}`];
  await withStandIn(bench, (url) => measureAt(bench, url), standIn);
}

async function measureAt(bench: Bench, url: string): Promise<void> {
  const seller = benchSeller(bench, url);
  const [{ key }] = (await run(['keys', 'create', 'bench', '--json'], seller)).json();
  const serve = await startServe(seller);
  const [, origin] = await serve.output(/"url":"([^"]+)"/);
  const pool = new Pool(origin);
  const post = async (path: string, body: Buffer | string, prefer?: string) => {
    const headers = { authorization: `Bearer ${key}`, 'content-type': 'application/json', ...(prefer && { prefer }) };
    const response = await pool.request({ method: 'POST', path, headers, body });
    if (response.statusCode !== 200)
      throw new Error(`${path} answered ${response.statusCode}: ${await response.body.text()}`);
    return response.body;
  };
  const bulkCount = 2 * bench.count;
  let number = LOADS * bulkCount;
  const urgent = async () => {
    const body = seller.event(number++, { urgent: true });
    const startMs = performance.now();
    const outcome = await (await post('/v1/invoices', body, 'wait=10')).json();
    if (outcome.lane !== 'online' || !outcome.ksef_number)
      throw new Error(`Not sent online: ${JSON.stringify(outcome)}`);
    return performance.now() - startMs - KSEF_MS;
  };
  const paced = async (goOn: (sent: number) => boolean) => {
    const addedMs = [];
    for (; goOn(addedMs.length); await setTimeout(GAP_MS)) addedMs.push(await urgent());
    return addedMs;
  };
  const duringLoad = async (before: number) => {
    const bodies = Array.from({ length: bulkCount / 1000 }, (_, batch) => {
      const events = Array.from({ length: 1000 }, (_, index) => seller.event(before + batch * 1000 + index));
      return Buffer.from(`{"invoices":[${events}]}`);
    });
    let isDrained = false;
    const addedMs = paced(() => !isDrained);
    const feed = async () => {
      for (let body = bodies.shift(); body; body = bodies.shift())
        await (await post('/v1/invoices/batch', body)).dump();
    };
    await Promise.all(Array.from({ length: BULK_REQUESTS_AT_ONCE }, feed));
    await untilSettled(seller.env.KSEF_DATA_DIR, before + bulkCount);
    isDrained = true;
    return addedMs;
  };

  for (let sent = 0; sent < WARM_UP_SENDS; sent++) await urgent();
  const idle = await paced((sent) => sent < IDLE_SENDS);
  const loaded = [];
  for (let load = 0; load < LOADS; load++) loaded.push(...(await duringLoad(load * bulkCount)));

  const row = (name: string, addedMs: number[]) => {
    addedMs.sort((a, b) => a - b);
    const at = (share: number) => `${addedMs[Math.ceil(addedMs.length * share) - 1].toFixed(0)} ms`;
    return [name, `${addedMs.length}`, at(0.5), at(0.99), at(1)];
  };
  const rows = [row('idle', idle), row(`during ${LOADS} loads of ${bulkCount}`, loaded)];
  process.stdout.write(
    table([[`added to KSeF's ${KSEF_MS} ms`, 'sends', 'median', 'p99', 'worst'], ...rows], [1, 2, 3, 4]),
  );
  await pool.close();
  await serve.stop();
}

/** All but those that wait for a batch to fill. */
async function untilSettled(dataDir: string, count: number): Promise<void> {
  const ledger = new DatabaseSync(join(dataDir, 'ledger.sqlite'));
  const settled = ledger.prepare(
    "select sum(invoice_count) as count from sessions where lane = 'batch' and state = 'settled'",
  );
  while (settled.get().count < count - (count % 10_000)) await setTimeout(100);
  ledger.close();
}
