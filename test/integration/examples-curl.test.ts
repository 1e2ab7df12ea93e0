import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { newKey, startService } from '../e2e/api-service.ts';
import { useSimulator } from '../e2e/fixture.ts';

const SCRIPT = fileURLToPath(new URL('../../examples/curl/submit.sh', import.meta.url));
const simulator = useSimulator();

test('the curl example gets a KSeF number (needs curl)', async () => {
  const { env, cwd, save, invoice } = simulator.newSeller();
  const KSEF_API_KEY = await newKey(env);
  const { url } = await startService(env);
  const options = { cwd, env: { PATH: process.env.PATH, KSEF_API_KEY, KSEF_API_URL: url } };
  const { stdout } = await promisify(execFile)('sh', [SCRIPT, save('a.xml', invoice(1)), 'order-1'], options);
  expect(JSON.parse(stdout)).toMatchObject({ status: 'accepted', client_ref: 'order-1', lane: 'online' });
});
