import { readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { table } from '@ksef-pipeline/cli/report/text';
import { Pool } from 'undici';
import { newKey } from '../../e2e/api-service.ts';
import { run as runCommand, startServe } from '../../e2e/harness.ts';
import type { Bench } from '../bench.ts';
import { metered, percent, withStandIn } from '../measure.ts';
import { benchSeller, eventsFile, ndjsonBaseline } from '../submit-job.ts';

const BATCH_INVOICES = 1000;
const POLL_MS = 50;

interface Load {
  path: string;
  bodies: Buffer[];
  connections: number;
  isKeyed?: boolean;
}

/** From the first request to a running `serve`. The client and the stand-in share the machine with it. */
export async function measure(bench: Bench): Promise<void> {
  const file = await ndjsonBaseline(bench);
  const events = readFileSync(eventsFile(bench), 'utf8').trimEnd().split('\n');
  const singles = { path: '/v1/invoices', bodies: events.map((event) => Buffer.from(event)), connections: 64 };
  const batches = Array.from({ length: Math.ceil(events.length / BATCH_INVOICES) }, (_, index) =>
    Buffer.from(`{"invoices":[${events.slice(index * BATCH_INVOICES, (index + 1) * BATCH_INVOICES)}]}`),
  );
  const run = (load: Load) => withStandIn(bench, (url) => drive(bench, url, load));
  const runs = {
    'one invoice a request, 64 connections': await run(singles),
    'the same with an Idempotency-Key': await run({ ...singles, isKeyed: true }),
    'batches of 1,000, 4 connections': await run({ path: '/v1/invoices/batch', bodies: batches, connections: 4 }),
  };
  const rate = (ms: number) => ((bench.count * 1000) / ms).toFixed(0);
  const rows = Object.entries(runs).map(([name, { answeredMs, p99Ms, acceptedMs, cpuMs, peakBytes }]) => [
    name,
    rate(answeredMs),
    `${p99Ms.toFixed(0)} ms`,
    rate(acceptedMs),
    percent(file.wallMs, acceptedMs),
    `${(cpuMs / 1000).toFixed(1)} s`,
    `${(peakBytes / 1e6).toFixed(0)} MB`,
  ]);
  const heading = ['', 'answered/s', 'p99 request', 'accepted/s', 'of submit', 'CPU', 'peak memory'];
  process.stdout.write(table([heading, ...rows], [1, 2, 3, 4, 5, 6]));
}

async function drive(bench: Bench, ksefUrl: string, { path, bodies, connections, isKeyed }: Load) {
  const { env } = benchSeller(bench, ksefUrl);
  const headers = { authorization: `Bearer ${await newKey(env)}`, 'content-type': 'application/json' };
  // Full batches leave at once. The window matters only if the count does not fill the last one.
  const meter = metered(bench, { env: { ...env, KSEF_API_RPS: '1000000', KSEF_BATCH_WINDOW: '10s' } });
  const serve = await startServe(meter.options);
  const pool = new Pool((await serve.output(/"url":"(http[^"]+)"/))[1], { connections });
  const requestMs: number[] = [];
  let next = 0;
  async function keepPosting(): Promise<void> {
    for (let index = next++; index < bodies.length; index = next++) {
      const sentMs = performance.now();
      const own = isKeyed ? { ...headers, 'idempotency-key': `request-${index}` } : headers;
      const reply = await pool.request({ method: 'POST', path, headers: own, body: bodies[index] });
      const text = await reply.body.text();
      if (reply.statusCode >= 300) throw new Error(`${path} answered ${reply.statusCode}: ${text}`);
      requestMs.push(performance.now() - sentMs);
    }
  }
  const list = async (query: string) =>
    (await (await pool.request({ method: 'GET', path: `/v1/invoices?limit=1&${query}`, headers })).body.json())
      .invoices;

  const startMs = performance.now();
  await Promise.all(Array.from({ length: connections }, keepPosting));
  const answeredMs = performance.now() - startMs;
  while ((await list('status=queued,sending')).length > 0) await setTimeout(POLL_MS);
  const acceptedMs = performance.now() - startMs;
  await pool.close();
  await serve.stop();
  const [{ invoices }] = (await runCommand(['status', '--json'], { env })).json();
  if (invoices.accepted !== bench.count) throw new Error(`${invoices.accepted} of ${bench.count} were accepted`);
  const p99Ms = requestMs.sort((a, b) => a - b)[Math.floor(requestMs.length * 0.99)];
  return { answeredMs, acceptedMs, p99Ms, ...meter.read() };
}
