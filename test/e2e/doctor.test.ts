import { join } from 'node:path';
import { expect, test } from 'vitest';
import { useSimulator } from './fixture.ts';
import { type Env, run } from './harness.ts';
import { control, useDeadEnd } from './operate-fixture.ts';

const simulator = useSimulator(['--light']);
const deadEnd = useDeadEnd();

async function doctor(env: Env, nodeArgs?: string[]) {
  const ended = await run(['doctor', '--json'], { env, nodeArgs });
  const troubles = ended.json()[0].findings.filter(({ level }) => level !== 'ok');
  for (const { remedy } of troubles) expect(remedy).toBeTruthy();
  return { ...ended, troubles: troubles.map(({ level, subject, message }) => `${level} ${subject}: ${message}`) };
}

test('passes a sound set-up, and opens no session', async () => {
  const { status, stdout } = await run(['doctor'], simulator.newSeller());
  expect(stdout).toContain('60 batches of up to 10,000 invoices and 180 online sends an hour');
  expect(stdout).toContain('0 failures, 0 warnings');
  expect(status).toBe(0);
  expect(await control(simulator.url, 'GET', 'sessions')).toEqual([]);
});

test('names a missing permission, a wrong clock and an unusable archive, all in one run', async () => {
  const { env, nip, cwd, save } = simulator.newSeller();
  await control(simulator.url, 'POST', 'tokens', { credential: env.KSEF_TOKEN, permissions: ['InvoiceRead'] });
  const slowClock = join(cwd, save('clock.cjs', 'const { now } = Date; Date.now = () => now() - 120_000;'));
  const { status, troubles } = await doctor({ ...env, KSEF_ARCHIVE_DIR: join(cwd, save('file', '')) }, [
    '--require',
    slowClock,
  ]);
  expect(troubles).toEqual([
    expect.stringMatching(/^failure archive: /),
    "failure clock: 2 min behind KSeF's",
    `failure seller ${nip}: lacks InvoiceWrite, so it cannot send`,
  ]);
  expect(status).toBe(1);
});

test('names a revoked token and an absent broker', async () => {
  const { env, nip } = simulator.newSeller();
  await control(simulator.url, 'POST', 'revocations', { credential: env.KSEF_TOKEN });
  const { troubles, stdout } = await doctor({ ...env, KAFKA_BROKERS: deadEnd.address });
  expect(troubles).toEqual([
    expect.stringContaining(`failure seller ${nip}: `),
    expect.stringContaining('failure Kafka brokers: '),
  ]);
  expect(stdout).not.toContain(env.KSEF_TOKEN);
});

test("names a proxy that hangs up, and keeps the proxy's password to itself", async () => {
  const proxy = deadEnd.address;
  const { troubles, stdout } = await doctor({
    ...simulator.newSeller().env,
    HTTPS_PROXY: `http://user:hunter2@${proxy}`,
  });
  expect(troubles).toEqual([expect.stringMatching(/^failure KSeF: /)]);
  expect(stdout).toContain(`calls go through ${proxy}`);
  expect(stdout).not.toContain('hunter2');
});

test('names faulty settings, and a ledger that cannot be opened', async () => {
  const { env, cwd, save } = simulator.newSeller();
  expect(await doctor({ ...env, KSEF_NIP: '123' })).toMatchObject({
    status: 2,
    troubles: [expect.stringContaining('KSEF_NIP')],
  });
  const { troubles } = await doctor({ ...env, KSEF_DATA_DIR: join(cwd, save('file', '')) });
  expect(troubles).toEqual([expect.stringContaining('cannot be opened')]);
});
