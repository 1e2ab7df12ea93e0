import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { newKey, startService } from './api-service.ts';
import { useSimulator } from './fixture.ts';
import { run, start } from './harness.ts';

const simulator = useSimulator(['--batch-ms', '0']);
const newSecret = () => `whsec_${randomBytes(32).toString('base64')}`;

async function compiled(name: string) {
  const outfile = join(simulator.folder, `${name}.mjs`);
  const entryPoints = [fileURLToPath(new URL(`../../examples/typescript/${name}.ts`, import.meta.url))];
  await build({ entryPoints, outfile, bundle: true, platform: 'node', format: 'esm' });
  return outfile;
}

test('the TypeScript producer gets numbers, and the receiver gets signed webhooks, again on request', async () => {
  const seller = simulator.newSeller();
  const secret = newSecret();
  const receiver = start([], {
    script: await compiled('receive-webhooks'),
    env: { KSEF_WEBHOOK_SECRET: secret, PORT: '0' },
  });
  const [url] = await receiver.output(/http:\S+/);
  const webhook = { KSEF_WEBHOOK_URL: url, KSEF_WEBHOOK_SECRET: `${newSecret()} ${secret}` };
  const env = { ...seller.env, ...webhook, KSEF_BATCH_WINDOW: '100ms', KSEF_SPEND_LIMIT: '2' };
  const key = await newKey(env, '--scopes', 'submit,operate');
  const service = await startService(env);

  const files = [
    seller.save('a.xml', seller.invoice(1)),
    seller.save('b.xml', '<a'),
    seller.save('c.xml', seller.invoice(2)),
  ];
  const producer = {
    script: await compiled('submit'),
    cwd: seller.cwd,
    env: { KSEF_API_URL: service.url, KSEF_API_KEY: key },
  };
  const { stdout } = await run(files, producer);
  expect(stdout).toMatch(new RegExp(`^a.xml accepted ${seller.nip}-.+\nb.xml invalid .+\nc.xml accepted`));

  await receiver.output(/"type":"account.spend_threshold","account":"default".*"spent":2/);
  await receiver.output(/"type":"invoice.accepted".*"client_ref":"c"/);
  const [, id] = await receiver.output(/(msg_\S+) {"type":"invoice.invalid"/);
  expect((await fetch(url, { method: 'POST', body: '{}' })).status).toBe(401);

  const call = service.as(key);
  while ((await call('/v1/webhooks/deliveries?state=pending')).body.deliveries.length > 0);
  const page = (await call('/v1/webhooks/deliveries?limit=3')).body;
  expect((await call(`/v1/webhooks/deliveries?cursor=${page.next}`)).body.deliveries).toHaveLength(1);
  expect((await call('/v1/webhooks/deliveries/redeliver', { method: 'POST' })).body).toEqual({ queued: 0 });
  expect((await call(`/v1/webhooks/deliveries/${id}/redeliver`, { method: 'POST' })).body).toEqual({ queued: 1 });
  await receiver.output(new RegExp(`${id} .*${id} `, 's'));
  expect((await service.stop()).stderr).not.toContain(secret);
});

test('a weak webhook secret stops the start', async () => {
  const env = {
    ...simulator.newSeller().env,
    KSEF_HTTP_PORT: '0',
    KSEF_WEBHOOK_URL: 'http://127.0.0.1/',
    KSEF_WEBHOOK_SECRET: 'abc',
  };
  expect(await run(['serve'], { env })).toMatchObject({ status: 2, stderr: expect.stringContaining('must be whsec_') });
});
