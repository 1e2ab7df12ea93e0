import { expect, test } from 'vitest';
import { useSimulator } from '../e2e/fixture.ts';
import { startOperated } from '../e2e/operator-api-fixture.ts';
import { TOPIC, useBroker } from './kafka/serve-fixture.ts';

const simulator = useSimulator(['--light', '--batch-ms', '0']);
const kafka = useBroker();

test('the API replays a range that the live group never read, and then the dead letters', async () => {
  const seller = simulator.newSeller();
  const values = [seller.event(1), seller.event(2), 'no invoice', seller.event(3)];
  const producer = kafka.broker.client.producer();
  await producer.connect();
  await producer.send({ topic: TOPIC, messages: values.map((value) => ({ value, partition: 0 })) });
  await producer.disconnect();
  const service = await startOperated({ ...seller.env, KAFKA_BROKERS: kafka.broker.address, KAFKA_START: 'latest' });
  const numbers = async () => (await service.operate('invoices')).invoices.map((invoice) => invoice.invoice_number);

  const range = { partitions: [0], from_offset: 1, to_offset: 2 };
  const inputs = { new: 1, invalid: 1, repeat: 0 };
  expect(await service.operate('replay/topic', { ...range, dry_run: true })).toMatchObject({ inputs });
  expect(await numbers()).toEqual([]);
  expect(await service.operate('replay/topic', range)).toMatchObject({ inputs, complete: true });
  expect(await numbers()).toEqual([null, 'FV/2']);

  const deadLetters = async () => (await service.operate('replay/dead_letters', { dry_run: true })).inputs;
  // The ledger knows this input already, and it is still no invoice.
  await expect.poll(deadLetters).toEqual({ new: 0, invalid: 0, repeat: 1, refused: 0 });
  for (const wrong of [{ partitions: [9] }, { topic: 'payroll' }]) {
    expect((await service.call('/v1/operator/replay/topic', { ...range, ...wrong })).status).toBe(422);
  }
});
