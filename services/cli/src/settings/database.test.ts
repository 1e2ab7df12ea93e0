import { expect, test } from 'vitest';
import { loadSettings } from './load.ts';

const load = (env: Record<string, string>) => loadSettings({}, { KSEF_ENV: 'test', ...env });

test.each([
  'postgres://ksef:s3cret@db.example:5432/ksef?sslmode=verify-full',
  'postgresql://ksef:s3cret%2F%40@[::1]/ksef',
  'postgres://ksef@/ksef?host=/run/postgresql',
  'postgres:///ksef?host=/run/postgresql',
])('takes %s', async (url) => {
  expect(await (await load({ DATABASE_URL: url })).database.url?.()).toBe(url);
});

test.each([
  'mysql://ksef:s3cret@db.example/ksef',
  'host=db.example password=s3cret',
  'postgres://ksef:a/s3cret@db.example/ksef',
  'postgres://ksef:12/s3cret@db.example/ksef',
  'postgres://ksef:12?s3cret@db.example/ksef',
  'postgres://ksef:12#s3cret@db.example/ksef',
])('refuses %s without quoting it', async (url) => {
  const { message } = await load({ DATABASE_URL: url }).catch((error) => error);
  expect(message).toMatch(/^DATABASE_URL /);
  expect(message).not.toContain('s3cret');
});

test.each(['public', 'Ledger', 'a"b'])('refuses the schema %s', async (schema) => {
  await expect(load({ DATABASE_SCHEMA: schema })).rejects.toThrow(/^DATABASE_SCHEMA must/);
});
