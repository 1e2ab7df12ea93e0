import type { Core } from '@ksef-pipeline/engine/setup';
import { Counter, Histogram, type Registry } from 'prom-client';

const LANES = ['batch', 'online'];
const CHANNELS = ['kafka', 'http', 'file'];
const INPUT_RESULTS = ['new', 'invalid', 'repeat', 'refused'];
const VERDICTS = ['accepted', 'rejected', 'held', 'queued'];

/** Counts what this process does. Summed over the nodes, it is what the pipeline does. */
export function countActivity(registry: Registry, { events, clock }: Pick<Core, 'events' | 'clock'>): void {
  const registers = [registry];
  const counter = (name: string, help: string, labelNames: string[] = []) =>
    new Counter({ name, help, labelNames, registers });
  const histogram = (name: string, help: string, buckets: number[], labelNames: string[] = []) =>
    new Histogram({ name, help, buckets, labelNames, registers });

  const inputs = counter('ksef_inputs_total', 'Inputs taken in', ['channel', 'lane', 'result']);
  const outcomes = counter('ksef_outcomes_total', "Invoices by the status that KSeF's verdict gave them", [
    'lane',
    'status',
  ]);
  const timeToNumber = histogram(
    'ksef_time_to_number_seconds',
    'From arrival to KSeF number',
    [0.1, 0.25, 0.5, 1, 2.5, 5, 15, 30, 60, 120, 300, 420, 600, 1800, 3600, 14_400],
    ['lane'],
  );
  const batchSize = histogram(
    'ksef_batch_invoices',
    'Invoices in each sealed batch',
    [1, 10, 100, 1000, 2500, 5000, 10_000],
    ['reason'],
  );
  const uploadBytes = counter('ksef_upload_bytes_total', 'Bytes of packages uploaded');
  const uploadTime = histogram('ksef_upload_seconds', "Time to upload a batch's parts", [0.1, 0.5, 1, 5, 15, 60, 300]);
  const calls = counter('ksef_calls_total', 'Calls to KSeF', ['group', 'result']);
  const callTime = histogram('ksef_call_seconds', 'Time of a call to KSeF', [0.05, 0.1, 0.25, 1, 5, 30], ['group']);

  // A series that first appears with a value hides that value from `rate`.
  for (const lane of LANES) {
    timeToNumber.zero({ lane });
    for (const status of VERDICTS) outcomes.inc({ lane, status }, 0);
    for (const channel of CHANNELS) for (const result of INPUT_RESULTS) inputs.inc({ channel, lane, result }, 0);
  }

  events.on('recorded', (recorded) => {
    for (const labels of recorded) inputs.inc(labels);
  });
  events.on('settled', ({ lane, invoices }) => {
    const nowMs = clock.nowMs();
    for (const { id, status } of invoices) {
      outcomes.inc({ lane, status });
      if (status === 'accepted') timeToNumber.observe({ lane }, Math.max(0, nowMs - id / 1000) / 1000);
    }
  });
  events.on('sealed', (batch) => batchSize.observe({ reason: batch.seal_reason ?? '' }, batch.invoice_count));
  events.on('uploaded', ({ bytes, durationMs }) => {
    uploadBytes.inc(bytes);
    uploadTime.observe(durationMs / 1000);
  });
  events.on('call', ({ group, result, durationMs }) => {
    calls.inc({ group, result });
    callTime.observe({ group }, durationMs / 1000);
  });
}
