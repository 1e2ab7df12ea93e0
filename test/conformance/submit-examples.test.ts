import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { useSimulator } from '../e2e/fixture.ts';
import { run } from '../e2e/harness.ts';
import { referencePath } from './reference-dir.ts';

const simulator = useSimulator();

test("the Ministry's 26 examples all validate", async () => {
  const ended = await run(['validate', '--json', referencePath('invoices')]);
  expect(ended.json().map(({ status }) => status)).toEqual(Array(26).fill('valid'));
  expect(ended.status).toBe(0);
});

test('submitted together, 12 are accepted and 14 conflict', async () => {
  const { env } = simulator.newSeller();
  const ended = await run(['submit', '--json', referencePath('invoices')], { env: { ...env, KSEF_NIP: '9999999999' } });
  const accepted = ended.json().filter(({ status }) => status === 'accepted');
  const others = ended.json().filter(({ status }) => status !== 'accepted');
  expect(new Set(accepted.map(({ ksef_number }) => ksef_number)).size).toBe(12);
  expect(others.map(({ status, error }) => `${status} ${error.code}`)).toEqual(
    Array(14).fill('conflict duplicate_number'),
  );
  for (const { source, hash } of accepted) {
    expect(hash).toBe(createHash('sha256').update(readFileSync(source)).digest('base64'));
  }
  expect(ended.status).toBe(1);
});
