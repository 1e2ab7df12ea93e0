import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { kafkaSettingsOf } from '@ksef-pipeline/cli/serve/kafka';
import { loadSettings } from '@ksef-pipeline/cli/settings/load';
import { checkTopics } from '@ksef-pipeline/kafka/check-topics';
import kafkajs, { type AclEntry } from 'kafkajs';
import { pino } from 'pino';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { type KafkaBroker, startBroker } from '../../infra/servers/kafka/broker.ts';
import { SASL_USER } from '../../infra/servers/kafka/properties.ts';
import { useSimulator } from '../e2e/fixture.ts';
import { type Env, run, startServe } from '../e2e/harness.ts';
import { produce, readTopic } from './kafka/topics.ts';

const { AclOperationTypes, AclPermissionTypes, AclResourceTypes, ResourcePatternTypes } = kafkajs;

const simulator = useSimulator();
let broker: KafkaBroker;

function unsignedToken(lifeS: number): string {
  const nowS = Math.floor(Date.now() / 1000);
  const parts = [{ alg: 'none' }, { sub: SASL_USER.username, iat: nowS - 7200, exp: nowS + lifeS }];
  return `${parts.map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.')}.`;
}

const tokenEndpoint = createServer(async (request, response) => {
  const isKnown =
    request.headers.authorization === `Basic ${btoa('client:client-secret')}` &&
    (await text(request)) === 'grant_type=client_credentials&scope=kafka';
  response.statusCode = isKnown ? 200 : 401;
  response.end(JSON.stringify(isKnown ? { access_token: unsignedToken(3600), expires_in: 3600 } : {}));
});

/** Read on `in-` topics and on `granted-` groups, Write on `out-` topics, and nothing else. */
function leastRights(principal: string): AclEntry[] {
  const allow = {
    principal,
    host: '*',
    permissionType: AclPermissionTypes.ALLOW,
    resourcePatternType: ResourcePatternTypes.PREFIXED,
  };
  return [
    { ...allow, resourceType: AclResourceTypes.TOPIC, resourceName: 'in-', operation: AclOperationTypes.READ },
    { ...allow, resourceType: AclResourceTypes.GROUP, resourceName: 'granted-', operation: AclOperationTypes.READ },
    { ...allow, resourceType: AclResourceTypes.TOPIC, resourceName: 'out-', operation: AclOperationTypes.WRITE },
  ];
}

beforeAll(async () => {
  broker = await startBroker({ secure: true });
  const acl = ['User:pipeline', 'User:CN=pipeline'].flatMap(leastRights);
  await broker.withAdmin((admin) => admin.createAcls({ acl }));
  await once(tokenEndpoint.listen(0, '127.0.0.1'), 'listening');
});

afterAll(async () => {
  tokenEndpoint.close();
  await broker?.close();
});

function secure() {
  if (!broker.secure) throw new Error('the broker has no secure listeners');
  return broker.secure;
}

const clientCertificate = (): Env => ({
  KAFKA_BROKERS: secure().tlsAddress,
  KAFKA_TLS_CA_FILE: secure().caFile,
  KAFKA_TLS_CERT_FILE: secure().clientCertFile,
  KAFKA_TLS_KEY_FILE: secure().clientKeyFile,
  KAFKA_TLS_KEY_PASSWORD: secure().clientKeyPassword,
});

const sasl = (mechanism: string): Env => ({
  KAFKA_BROKERS: secure().saslAddress,
  KAFKA_TLS_CA_FILE: secure().caFile,
  KAFKA_SASL_MECHANISM: mechanism,
  KAFKA_SASL_USERNAME: SASL_USER.username,
  KAFKA_SASL_PASSWORD: SASL_USER.password,
});

const oauthClient = (): Env => ({
  ...sasl('OAUTHBEARER'),
  KAFKA_SASL_TOKEN_URL: `http://127.0.0.1:${(tokenEndpoint.address() as AddressInfo).port}/token`,
  KAFKA_SASL_USERNAME: 'client',
  KAFKA_SASL_PASSWORD: 'client-secret',
  KAFKA_SASL_SCOPE: 'kafka',
});

let setUps = 0;

async function setUp(login: Env) {
  const seller = simulator.newSeller();
  const names = { KAFKA_TOPIC: `in-${++setUps}`, KAFKA_OUTCOME_TOPIC: `out-${setUps}` };
  await broker.createTopics(Object.values(names));
  const env = { ...seller.env, ...names, KAFKA_GROUP_ID: `granted-${setUps}`, KSEF_LOG_LEVEL: 'debug', ...login };
  return { seller, env };
}

test.each<[string, () => Env]>([
  ['a client certificate', clientCertificate],
  ['PLAIN', () => sasl('PLAIN')],
  ['SCRAM-SHA-256', () => sasl('SCRAM-SHA-256')],
  ['SCRAM-SHA-512', () => sasl('SCRAM-SHA-512')],
  ['OAUTHBEARER and a token', () => ({ ...sasl('OAUTHBEARER'), KAFKA_SASL_TOKEN: unsignedToken(3600) })],
  ['OAUTHBEARER and a token endpoint', oauthClient],
])('with %s and the least rights, an invoice gets its number and no secret is logged', async (_, login) => {
  const { seller, env } = await setUp({ ...login(), KSEF_BATCH_WINDOW: '100ms' });
  await produce(broker, env.KAFKA_TOPIC, [seller.event(1)]);
  const serve = await startServe({ env });
  const outcomes = async () => (await readTopic(broker, env.KAFKA_OUTCOME_TOPIC)).map(({ value }) => JSON.parse(value));
  await expect.poll(outcomes).toMatchObject([{ status: 'accepted', client_ref: 'order-1' }]);
  const { status, stderr } = await serve.stop();
  expect(status).toBe(0);
  expect(stderr).not.toMatch(/sasl-password|key-password|client-secret|eyJhbGci|Faktura/);
});

test.each<[string, () => Env, RegExp]>([
  ['a wrong PLAIN password', () => ({ ...sasl('PLAIN'), KAFKA_SASL_PASSWORD: 'x' }), /KAFKA_SASL_MECHANISM/],
  ['a wrong SCRAM password', () => ({ ...sasl('SCRAM-SHA-512'), KAFKA_SASL_PASSWORD: 'x' }), /KAFKA_SASL_MECHANISM/],
  ['an expired token', () => ({ ...sasl('OAUTHBEARER'), KAFKA_SASL_TOKEN: unsignedToken(-3600) }), /KAFKA_SASL_MECH/],
  ['a wrong client secret', () => ({ ...oauthClient(), KAFKA_SASL_PASSWORD: 'x' }), /endpoint answered 401/],
  ['a broker of an unknown authority', () => ({ ...sasl('PLAIN'), KAFKA_TLS_CA_FILE: '' }), /KAFKA_TLS_CA_FILE/],
  [
    'no client certificate',
    () => ({ ...clientCertificate(), KAFKA_TLS_CERT_FILE: '', KAFKA_TLS_KEY_FILE: '' }),
    /client certificate/,
  ],
  ['a wrong key password', () => ({ ...clientCertificate(), KAFKA_TLS_KEY_PASSWORD: 'x' }), /needs its password/],
  ['no right to the group', () => ({ ...sasl('PLAIN'), KAFKA_GROUP_ID: 'other' }), /Grant Read on the consumer group/],
  ['no right to the topic', () => ({ ...sasl('PLAIN'), KAFKA_TOPIC: 'other' }), /grant Read on input topics/],
])('with %s, serve ends with the remedy', async (_, login, remedy) => {
  const { env } = await setUp({ ...login(), KSEF_LOG_LEVEL: 'info', KSEF_HTTP_PORT: '0' });
  const { status, stderr } = await run(['serve'], { env });
  expect(stderr).toMatch(remedy);
  expect(stderr).not.toMatch(/\n\s+at /);
  expect(status).toBe(2);
});

test('the topic check works with the least rights', async () => {
  const { env } = await setUp(sasl('PLAIN'));
  const settings = kafkaSettingsOf({ settings: await loadSettings({}, env) } as Parameters<typeof kafkaSettingsOf>[0]);
  expect(await checkTopics(settings, pino({ level: 'silent' }))).toMatchObject([
    { subject: 'brokers', level: 'ok' },
    { level: 'ok', message: expect.stringContaining('without DescribeConfigs') },
    { level: 'ok' },
    { subject: 'topic invoices.dead-letters', level: 'failure', remedy: expect.stringContaining('grant') },
    { subject: 'topic invoices.downloaded', level: 'warning' },
    { subject: `group ${env.KAFKA_GROUP_ID}`, level: 'ok' },
  ]);
});
