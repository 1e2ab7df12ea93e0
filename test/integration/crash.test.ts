import { setTimeout } from 'node:timers/promises';
import { seededDraw } from '@ksef-pipeline/invoice/sample-words';
import { expect, test } from 'vitest';
import { useSimulator } from '../e2e/fixture.ts';
import { start, startServe } from '../e2e/harness.ts';
import { control } from '../e2e/simulator-control.ts';
import { audit, hashesOf, NO_FINDINGS } from './kafka/audit.ts';
import { DEAD_LETTER_TOPIC, GROUP, OUTCOME_TOPIC, range, TOPIC, useBroker } from './kafka/serve-fixture.ts';
import { committed, kcat, readTopic, topicSize } from './kafka/topics.ts';

const KILLS = Number(process.env.KSEF_CRASH_KILLS ?? 8);
const INVOICES = Number(process.env.KSEF_CRASH_INVOICES ?? 8000);
const SEED = Number(process.env.KSEF_CRASH_SEED ?? 1);
const SLICE = Math.ceil(INVOICES / KILLS);
const JITTER_MAX_MS = 150;
const TIMEOUT_MS = 240_000 + KILLS * 30_000;

// Small sessions make many calls for the faults to hit, and keep batches in every state at once.
const simulator = useSimulator([
  ...['--light', '--no-rate-limits', '--seed', String(SEED), '--session-invoices-max', '200', '--batch-ms', '200'],
  ...['--fault', 'fail_before:probability=0.025', '--fault', 'fail_after:probability=0.025'],
]);
const kafka = useBroker();

test(`${KILLS} kills during ${INVOICES} invoices lose none and send none twice`, { timeout: TIMEOUT_MS }, async () => {
  const { broker } = kafka;
  const seller = simulator.newSeller(SEED);
  const env = {
    ...seller.env,
    KAFKA_BROKERS: broker.address,
    KAFKA_SESSION_TIMEOUT: '1500ms',
    KSEF_BATCH_WINDOW: '200ms',
    KSEF_HTTP_PORT: '0',
  };
  const summary = () => control(simulator.url, 'GET', 'summary');
  // Each kill falls just after one stage has made progress, so that every stage is cut short in its turn.
  const stages = [
    () => committed(broker, GROUP, TOPIC),
    async () => (await summary()).sessions,
    async () => (await summary()).calls.batchSessionClose ?? 0,
    () => topicSize(broker, OUTCOME_TOPIC),
  ];
  const draw = seededDraw(SEED);
  let killsWithWorkLeft = 0;
  for (let kill = 0; kill < KILLS; kill++) {
    const events = range(kill * SLICE, SLICE).map((number) => seller.event(number));
    await kcat(broker, ['-P', '-t', TOPIC, '-z', 'lz4'], `${events.join('')}not an invoice ${kill}\n`);
    const progress = stages[kill % stages.length];
    const before = await progress();
    const serve = start(['serve'], { env });
    await Promise.race([serve.ended, expect.poll(progress, { interval: 20 }).toBeGreaterThan(before)]);
    await setTimeout(draw(JITTER_MAX_MS));
    const { status, stderr } = await serve.stop('SIGKILL');
    expect(status, stderr).toBe(null);
    if ((await topicSize(broker, OUTCOME_TOPIC)) < (kill + 1) * SLICE) killsWithWorkLeft++;
  }

  const produced = hashesOf(seller, range(0, KILLS * SLICE));
  const ofInvoices = async () => (await kafka.outcomes()).filter(({ client_ref }) => client_ref !== null);
  const acceptedCount = async () =>
    new Set((await ofInvoices()).filter(({ status }) => status === 'accepted').map(({ client_ref }) => client_ref))
      .size;
  const serve = await startServe({ env });
  await expect.poll(acceptedCount, { interval: 1000, timeout: 200_000 }).toBe(produced.size);
  await expect.poll(() => committed(broker, GROUP, TOPIC)).toBe(produced.size + KILLS);
  expect((await serve.stop()).status).toBe(0);

  const outcomes = await ofInvoices();
  expect(await audit(simulator.url, produced, outcomes)).toEqual(NO_FINDINGS);
  const letters = new Set((await readTopic(broker, DEAD_LETTER_TOPIC)).map(({ value }) => value));
  expect(letters).toEqual(new Set(range(0, KILLS).map((kill) => `not an invoice ${kill}`)));
  const { faults_fired: fired, sessions } = await summary();
  expect(Math.min(fired.fail_before, fired.fail_after)).toBeGreaterThan(0);
  expect(killsWithWorkLeft).toBeGreaterThan(KILLS / 2);
  console.log({ killsWithWorkLeft, sessions, fired, outcomesRepeated: outcomes.length - produced.size });
});
