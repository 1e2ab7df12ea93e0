import { join } from 'node:path';
import { expect, test } from 'vitest';
import { useSimulator } from './fixture.ts';
import { run } from './harness.ts';
import { control } from './simulator-control.ts';

const simulator = useSimulator(['--light', '--batch-ms', '0']);

test('replays rejections to their numbers, and the archive into a new ledger without a second registration', async () => {
  const seller = simulator.newSeller();
  await control(simulator.url, 'PUT', 'faults/invoice_rejected', { probability: 1 });
  await run(['submit', '-'], { ...seller, input: seller.event(1) + seller.event(2) });
  const again = await run(['replay', '--error-code', '450'], seller);
  expect(again).toMatchObject({ status: 1, stdout: '2 invoices replayed: 2 queued\nNow: 2 rejected\n' });
  await control(simulator.url, 'DELETE', 'faults');
  expect(await run(['replay', '--status', 'rejected'], seller)).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('Now: 2 accepted'),
  });
  const numbersOf = async (env) =>
    (await run(['invoices', 'list', '--json'], { env })).json().map((one) => [one.client_ref, one.ksef_number]);
  const numbers = await numbersOf(seller.env);

  await run(['archive', 'write'], seller);
  expect((await run(['replay', '--archive', '--json'], seller)).json()).toMatchObject([{ inputs: { new: 0 } }]);
  const env = {
    ...seller.env,
    KSEF_DATA_DIR: join(seller.cwd, 'new'),
    KSEF_ARCHIVE_DIR: join(seller.cwd, 'data', 'archive'),
  };
  expect((await run(['replay', '--archive', '--dry-run'], { env })).stdout).toMatch(
    /^Inputs read: \d new.*\nThis was a dry run/,
  );
  expect(await numbersOf(env)).toEqual([]);
  const restored = await run(['replay', '--archive', '--since', '1h', '--json'], { env });
  expect([restored.status, ...restored.json()]).toMatchObject([0, { inputs: { new: 2 }, outcomes: { accepted: 2 } }]);
  expect((await numbersOf(env)).sort()).toEqual(numbers.sort());
  expect(await control(simulator.url, 'GET', 'invoices')).toHaveLength(2);
});
