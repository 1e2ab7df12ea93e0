import { setTimeout } from 'node:timers/promises';
import { type KafkaBroker, startBroker } from '../../../infra/servers/kafka/broker.ts';
import { start } from '../../e2e/harness.ts';
import { kcat, readTopic } from '../../integration/kafka/topics.ts';
import type { Bench } from '../bench.ts';
import { type Measured, metered, percent, printRuns, withStandIn } from '../measure.ts';
import { benchSeller, eventsFile, ndjsonBaseline } from '../submit-job.ts';

const POLL_MS = 50;
const SESSION_INVOICES = 10_000;

/** From the start of `serve`, with the invoices waiting in a topic, until the last outcome is in the outcome topic. */
export async function measure(bench: Bench): Promise<void> {
  const file = await ndjsonBaseline(bench);
  const broker = await startBroker();
  try {
    await broker.createTopics(['invoices.issued', 'invoices.outcomes'], { partitions: 4 });
    await kcat(broker, ['-P', '-t', 'invoices.issued', '-z', 'lz4', '-l', eventsFile(bench)]);
    const kafka = await withStandIn(bench, (url) => drainTopic(bench, broker, url));
    const outcomes = await readTopic(broker, 'invoices.outcomes');
    const numbers = new Set(outcomes.map(({ value }) => JSON.parse(value).ksef_number).filter(Boolean)).size;
    if (numbers !== bench.count) throw new Error(`Kafka got ${numbers} KSeF numbers for ${bench.count} invoices`);
    printRuns(bench.count, { 'an NDJSON file': file, 'a Kafka topic': kafka });
    console.log(
      `  Kafka reaches ${percent(file.wallMs, kafka.wallMs)} of the NDJSON rate, with the broker on this machine`,
    );
  } finally {
    await broker.close();
  }
}

function drainTopic(bench: Bench, broker: KafkaBroker, url: string): Promise<Measured> {
  // Full batches leave at once. A short window would seal one early on a slow machine, and leave the last to wait.
  const window = bench.count % SESSION_INVOICES === 0 ? '1h' : '5s';
  const settings = { KAFKA_BROKERS: broker.address, KSEF_BATCH_WINDOW: window, KSEF_HTTP_PORT: '0' };
  const meter = metered(bench, { env: { ...benchSeller(bench, url).env, ...settings } });
  return broker.withAdmin(async (admin) => {
    const written = async () =>
      (await admin.fetchTopicOffsets('invoices.outcomes')).reduce((sum, { high }) => sum + Number(high), 0);
    const startMs = performance.now();
    const serve = start(['serve'], meter.options);
    while ((await written()) < bench.count && serve.child.exitCode === null) await setTimeout(POLL_MS);
    const wallMs = performance.now() - startMs;
    const ended = await serve.stop();
    if (ended.status !== 0) throw new Error(`serve ended with ${ended.status}:\n${ended.stderr}`);
    return { ...ended, wallMs, ...meter.read() };
  });
}
