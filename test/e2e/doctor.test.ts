import { join } from 'node:path';
import { expect, test } from 'vitest';
import { certify, newKey } from '../../libs/ksef/test/certificates.ts';
import { useDeadEnd } from './dead-end.ts';
import { useSimulator } from './fixture.ts';
import { type Env, run } from './harness.ts';
import { startScraped } from './scraped-service.ts';
import { control } from './simulator-control.ts';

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

test('tells of a certificate near its end and of one past it, as do `status` and the metrics', async () => {
  const seller = simulator.newSeller();
  const saved = (name: string, daysLeft: number) => {
    const to = new Date(Date.now() + daysLeft * 86_400_000).toISOString();
    const { certificate, privateKey } = certify(newKey('ec'), { to });
    const pem = certificate.toString() + privateKey.export({ format: 'pem', type: 'pkcs8' });
    return { path: join(seller.cwd, seller.save(name, pem)), endMs: Date.parse(certificate.validTo) };
  };
  const [login, offline] = [saved('login.pem', 20.5), saved('offline.pem', -1)];
  const env = {
    ...seller.env,
    KSEF_TOKEN: undefined,
    KSEF_CERT_FILE: login.path,
    KSEF_OFFLINE_CERT_FILE: offline.path,
  };
  expect((await doctor(env)).troubles).toEqual([
    expect.stringMatching(/^warning seller \d+: its login certificate is valid until/),
    expect.stringMatching(/^failure seller \d+: .*offline\.pem.*expired/),
  ]);
  expect((await run(['status', '--json'], { env })).json()[0].concerns).toMatchObject([
    { severity: 'critical', title: `The offline certificate of ${seller.nip} cannot be used` },
    { severity: 'warning', title: `The login certificate of ${seller.nip} expires in 20 days` },
  ]);
  const service = await startScraped(env);
  const gauge = `ksef_certificate_expiry_timestamp_seconds{seller="${seller.nip}",use="login"}`;
  expect(await service.values()).toMatchObject({ [gauge]: login.endMs / 1000 });
  await service.stop();
});
