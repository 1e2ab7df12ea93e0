import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { useDeadEnd } from './dead-end.ts';
import { useSimulator } from './fixture.ts';
import { run } from './harness.ts';
import { startScraped } from './scraped-service.ts';
import { control } from './simulator-control.ts';

const simulator = useSimulator(['--light', '--batch-ms', '0']);
const deadEnd = useDeadEnd();
const POLL = { timeout: 60_000, interval: 300 };

test('a revoked token shows in the metric and in `status --check`, and after the fix all is accepted', async () => {
  const seller = simulator.newSeller();
  const { cwd, nip } = seller;
  const env = { ...seller.env, KSEF_TOKEN: undefined, KSEF_TOKEN_FILE: join(cwd, seller.save('token', 'old-token')) };
  const service = await startScraped(env);
  const submit = (numbers: number[]) =>
    run(['submit', '-', '--json'], { env, input: numbers.map((number) => seller.event(number)).join('') });
  const held = `ksef_seller_held{seller="${nip}",code="credentials"}`;
  expect((await submit([1, 2])).status).toBe(0);
  expect((await run(['status', '--check'], { env })).status).toBe(0);

  await control(simulator.url, 'POST', 'revocations', { credential: 'old-token' });
  await control(simulator.url, 'PUT', 'faults/access_token_expired', { count: 1 });
  expect((await submit([3, 4, 5])).json().map(({ status }) => status)).toEqual(['held', 'held', 'held']);
  await expect.poll(service.values, POLL).toMatchObject({ [held]: 1, 'ksef_invoices{status="held"}': 3 });
  const check = await run(['status', '--check'], { env });
  expect(check.status).toBe(1);
  expect(check.stdout).toContain(`KSeF refuses the credentials of ${nip}: 3 invoices held`);
  expect((await fetch(`${service.url}/readyz`)).status).toBe(200);

  seller.save('token', 'new-token');
  expect((await run(['resume', nip], { env })).status).toBe(0);
  await expect.poll(service.values, POLL).toMatchObject({
    'ksef_invoices{status="accepted"}': 5,
    'ksef_outcomes_total{lane="batch",status="accepted"}': 5,
    'ksef_time_to_number_seconds_count{lane="batch"}': 5,
    ksef_backlog_invoices: 0,
  });
  expect(await service.values()).not.toHaveProperty([held]);
  expect((await run(['status', '--check'], { env })).status).toBe(0);
  expect(await control(simulator.url, 'GET', 'invoices')).toHaveLength(5);
  expect(await service.text()).not.toMatch(/(old|new)-token/);
  await service.stop();
});

test('the metrics are those of the manual, strange sellers make no labels, and an absent broker hides nothing', async () => {
  const seller = simulator.newSeller();
  const env = { ...seller.env, KAFKA_BROKERS: deadEnd.address };
  const service = await startScraped(env);
  const strangers = [simulator.newSeller(), simulator.newSeller()];
  await run(['submit', '-'], { env, input: strangers.map((stranger) => stranger.event(1)).join('') });
  const text = await service.text();
  await service.stop('SIGKILL');

  const served = [...text.matchAll(/^# TYPE (ksef_\w+) (\w+)$/gm)].map(([, name, type]) => `${name} ${type}`);
  const manual = readFileSync(new URL('../../docs/metrics.md', import.meta.url), 'utf8');
  const listed = [...manual.matchAll(/^\| `(ksef_\w+)` +\| (\w+) /gm)].map(([, name, type]) => `${name} ${type}`);
  expect(served.sort()).toEqual(listed.sort());
  expect(text).toContain('ksef_seller_held{seller="unlisted",code="unknown_seller"} 1\n');
  for (const { nip } of strangers) expect(text).not.toContain(nip);
  expect(text).toContain('ksef_kafka_up 0\n');
  expect(text).toContain('ksef_ledger_up 1\n');
});
