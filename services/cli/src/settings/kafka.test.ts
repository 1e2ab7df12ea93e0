import { expect, test } from 'vitest';
import { kafkaSettingsOf, start } from '../serve/kafka.ts';
import { loadSettings } from './load.ts';

const load = (env: object) => loadSettings({}, { KSEF_ENV: 'test', KAFKA_BROKERS: '127.0.0.1:1', ...env });
const resolve = async (env: object) => kafkaSettingsOf({ settings: await load(env) });

test('the brokers alone are enough, and the group names the environment', async () => {
  expect(await resolve({ KAFKA_URGENT_TOPIC: 'tills' })).toMatchObject({
    groupId: 'ksef-pipeline-test',
    start: 'earliest',
    tls: undefined,
    topics: [
      { name: 'invoices.issued', account: 'default', urgent: false },
      { name: 'tills', account: 'default', urgent: true },
    ],
  });
});

test('SASL goes over TLS unless that is turned off', async () => {
  const sasl = { KAFKA_SASL_MECHANISM: 'PLAIN', KAFKA_SASL_USERNAME: 'u', KAFKA_SASL_PASSWORD: 'p' };
  expect((await resolve(sasl)).tls).toBeDefined();
  expect((await resolve({ ...sasl, KAFKA_TLS: 'false' })).tls).toBeUndefined();
});

test('production does not start without being told where to begin', async () => {
  await expect(start({ settings: await load({ KSEF_ENV: 'production' }) })).rejects.toThrow('KAFKA_START is required');
});

test.each([
  [{ KAFKA_BROKERS: 'PLAINTEXT://kafka:9092' }, 'KAFKA_BROKERS must be a list of host:port'],
  [{ KAFKA_START: '2026-04-01 10:00' }, 'KAFKA_START must be earliest, latest or a past time'],
  [{ KAFKA_START: '2999-01-01T00:00:00Z' }, 'KAFKA_START must be earliest, latest or a past time'],
  [{ KAFKA_TOPIC: 'invoices.outcomes' }, 'names the input topic invoices.outcomes twice'],
  [{ KAFKA_TOPIC: 'a b' }, 'KAFKA_TOPIC must be a topic name'],
  [{ KAFKA_SASL_USERNAME: 'u' }, 'KAFKA_SASL_MECHANISM is required'],
  [{ KAFKA_SASL_MECHANISM: 'plain', KAFKA_SASL_USERNAME: 'u' }, 'KAFKA_SASL_PASSWORD is required'],
  [{ KAFKA_SASL_MECHANISM: 'oauthbearer' }, 'KAFKA_SASL_TOKEN_URL or a token is required'],
  [{ KAFKA_TLS_CERT_FILE: 'client.crt' }, 'KAFKA_TLS_KEY_FILE is required'],
])('%o is refused', async (env, message) => {
  await expect(load(env)).rejects.toThrow(message);
});
