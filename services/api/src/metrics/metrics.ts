import type { Core } from '@ksef-pipeline/engine/setup';
import type { FastifyPluginAsync } from 'fastify';
import { collectDefaultMetrics, Registry } from 'prom-client';
import { countActivity } from './activity.ts';
import { type GaugeOf, gaugesOf } from './gauges.ts';
import { LEDGER_GAUGES, readLedger } from './ledger-gauges.ts';

type KafkaLag = { topic: string; partition: number; lag: number }[];

export interface MetricsOptions {
  core: Core;
  /** Given when Kafka is on. */
  readKafkaLag?: (() => Promise<KafkaLag>) | undefined;
}

/** Under Prometheus's usual scrape timeout, so that a hung source shows as down and hides no other. */
const READ_MAX_MS = 5000;
/** The route needs no key, so however often it is called, the ledger is read no more often than this. */
const FRESH_MS = 1000;

export const KAFKA_GAUGES: GaugeOf<KafkaLag>[] = [
  {
    name: 'ksef_kafka_lag_records',
    help: 'Records that the consumer group has yet to take',
    labels: ['topic', 'partition'],
    samples: (lags) => lags.map(({ topic, partition, lag }) => [lag, topic, String(partition)]),
  },
];

/** Counts from now on, and gives the function that renders a scrape. */
function createMetrics({ core, readKafkaLag }: MetricsOptions): () => Promise<string> {
  const registry = new Registry();
  countActivity(registry, core);
  const ledger = { up: 'ksef_ledger_up', help: 'The ledger answers', read: guarded(core, () => readLedger(core)) };
  const refreshers = [gaugesOf(registry, ledger, LEDGER_GAUGES)];
  if (readKafkaLag) {
    const kafka = { up: 'ksef_kafka_up', help: 'The Kafka brokers answer', read: guarded(core, readKafkaLag) };
    refreshers.push(gaugesOf(registry, kafka, KAFKA_GAUGES));
  }
  collectDefaultMetrics({ register: registry, eventLoopMonitoringPrecision: 500 });
  for (const name of MISNAMED_DEFAULTS) registry.removeSingleMetric(name);

  let last: { text: Promise<string>; staleAtMs: number } | undefined;
  return () => {
    if (last && core.clock.nowMs() < last.staleAtMs) return last.text;
    const text = Promise.all(refreshers.map((refresh) => refresh())).then(() => registry.metrics());
    const scrape = { text, staleAtMs: Number.POSITIVE_INFINITY };
    last = scrape;
    return text.finally(() => {
      scrape.staleAtMs = core.clock.nowMs() + FRESH_MS;
    });
  };
}

/** Gauges that prom-client names like counters, which `promtool check metrics` refuses. */
const MISNAMED_DEFAULTS = ['handles', 'requests', 'resources'].map((what) => `nodejs_active_${what}_total`);

export function metricsRoute(options: MetricsOptions): FastifyPluginAsync {
  const scrape = createMetrics(options);
  const schema = { summary: 'Metrics, in the text format of Prometheus', tags: ['Health'] };
  return async (app) => {
    app.get('/metrics', { config: { scope: 'public' }, schema }, async (_, reply) =>
      reply.type(Registry.PROMETHEUS_CONTENT_TYPE).send(await scrape()),
    );
  };
}

function guarded<T>({ clock, log }: Core, read: () => Promise<T>): () => Promise<T | undefined> {
  return async () => {
    const ended = new AbortController();
    const tooLate = async (): Promise<never> => {
      await clock.sleep(READ_MAX_MS, ended.signal);
      throw new Error(`no answer in ${READ_MAX_MS} ms`);
    };
    try {
      return await Promise.race([read(), tooLate()]);
    } catch (error) {
      log.warn(`Some metrics are left out: ${(error as Error).message}`);
      return undefined;
    } finally {
      ended.abort();
    }
  };
}
