import { expect, test } from 'vitest';
import { LedgerUnusable } from '../../src/ledger.ts';
import { readMeta, writeMeta } from '../../src/meta.ts';
import type { Fixture } from '../contract.ts';

export function contract(fixture: Fixture) {
  test('refuses a newer schema', async () => {
    await fixture.ledger.write((tx) => writeMeta(tx, 'schema_version', 1000));
    await expect(fixture.open()).rejects.toThrow(/schema version 1000.*Upgrade/);
  });

  test("refuses another environment's ledger", async () => {
    const failure = await fixture.open('production').catch((error) => error);
    expect(failure).toBeInstanceOf(LedgerUnusable);
    expect(failure.message).toMatch(/belongs to the test environment/);
  });

  test('migrates once when several start together', async () => {
    const { open } = fixture.newStore();
    const ledgers = await Promise.all([open(), open(), open(), open()]);
    const version = await readMeta(fixture.ledger, 'schema_version');
    expect(version).toBeGreaterThan(0);
    for (const ledger of ledgers) expect(await readMeta(ledger, 'schema_version')).toBe(version);
  });

  test('gives a new ledger to just one of two environments that start together', async () => {
    const { open } = fixture.newStore();
    const results = await Promise.allSettled([open('test'), open('demo')]);
    expect(results.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
  });
}
