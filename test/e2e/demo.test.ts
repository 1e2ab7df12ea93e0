import { expect, test } from 'vitest';
import { run } from './harness.ts';

test("the demo ignores the user's settings, and its outcomes agree with the simulator's record", async () => {
  const env = { KSEF_ENV: 'nonsense', KSEF_CONFIG: 'absent.yaml', HTTPS_PROXY: 'not a proxy' };
  const ended = await run(['demo', '--count', '700', '--json'], { env });
  expect(ended.json()).toMatchObject([
    {
      invoices: { accepted: 691, invalid: 7, conflict: 1, rejected: 1 },
      audit: { held_by_ksef: 690, wrong_numbers: 0, sent_twice: 0, replies_lost: 1 },
    },
  ]);
  expect(ended.status).toBe(0);
});
