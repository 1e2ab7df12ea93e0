import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { systemClock } from '@ksef-pipeline/ksef/system-clock';
import { type Ledger, LedgerUnusable } from '@ksef-pipeline/ledger/ledger';
import { readMeta, writeMeta } from '@ksef-pipeline/ledger/meta';
import type { PostgresOptions } from '@ksef-pipeline/ledger/postgres';
import { sql } from 'kysely';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { createCertificates } from '../../infra/servers/kafka/certificates.ts';
import { startPostgres } from '../../infra/servers/postgres.ts';
import { invoice, store } from '../../libs/ledger/test/rows.ts';
import { openAt, usePostgres } from './postgres/fixture.ts';
import { startRelay } from './postgres/relay.ts';

const postgres = usePostgres({ synchronous_commit: 'off' });
const opened: Ledger[] = [];

afterEach(() => Promise.all(opened.splice(0).map((ledger) => ledger.close())));

async function open(url = postgres.url, options: Partial<PostgresOptions> = {}) {
  opened.push(await openAt(url, options));
  return opened.at(-1) as Ledger;
}

async function openThroughRelay(options: Partial<PostgresOptions> = {}) {
  const relay = await startRelay(postgres.url);
  onTestFinished(relay.close);
  return { relay, ledger: await open(relay.url, options) };
}

const put = (ledger: Ledger, name: string, value: unknown = true) => ledger.write((tx) => writeMeta(tx, name, value));
const heard = (ledger: Ledger) => new Promise<void>((resolve) => ledger.listen('contexts', resolve));

describe('a server that goes away', () => {
  test('keeps through a crash what it acknowledged, and is waited for', async () => {
    const [ledger, other] = [await open(postgres.url, { outageWaitMs: 120_000 }), await open()];
    await put(ledger, 'before crash');
    const toldOfGap = heard(other);
    await postgres.server.stop('crash');
    const waiting = Promise.all([readMeta(ledger, 'before crash'), put(ledger, 'after crash')]);
    await postgres.server.start();
    expect(await waiting).toEqual([true, undefined]);
    await toldOfGap;
    await Promise.all([heard(other), ledger.write(async (tx) => tx.signal('contexts'))]);
  });

  test('fails every waiting caller if it stays away', async () => {
    const ledger = await open(postgres.url, { outageWaitMs: 300 });
    await postgres.server.stop();
    const results = await Promise.allSettled([put(ledger, 'a'), put(ledger, 'b'), readMeta(ledger, 'a')]);
    await postgres.server.start();
    for (const result of results) expect(result).toMatchObject({ reason: expect.any(LedgerUnusable) });
    expect(await readMeta(ledger, 'a')).toBeUndefined();
  });

  test('is noticed when it goes silent without closing anything', async () => {
    const { relay, ledger } = await openThroughRelay();
    const writing = ledger.write(async (tx) => {
      relay.judge = () => 'stall halfway';
      await writeMeta(tx, 'unheard', true);
    });
    await expect(writing).rejects.toThrow(/connection to PostgreSQL at .* was lost/);
    relay.judge = () => 'pass';
    expect(await readMeta(ledger, 'unheard')).toBeUndefined();
  });
});

describe('a commit', () => {
  test.each([
    ['lose reply', true],
    ['reset', undefined],
  ] as const)('that meets "%s" rejects, and is not run again', async (fault, stored) => {
    const { relay, ledger } = await openThroughRelay();
    relay.judge = (sent) => (sent.endsWith('commit\0') ? fault : 'pass');
    const work = vi.fn((tx) => writeMeta(tx, fault, true));
    await expect(ledger.write(work)).rejects.toThrow(/was lost/);
    relay.judge = () => 'pass';
    expect(work).toHaveBeenCalledOnce();
    expect(await ledger.write((tx) => readMeta(tx, fault))).toBe(stored);
  });

  test('after a failure that the work swallowed rejects', async () => {
    const ledger = await open();
    const writing = ledger.write(async (tx) => {
      await writeMeta(tx, 'swallowed', true);
      await sql`select 1 / 0`.execute(tx.db).catch(() => {});
    });
    await expect(writing).rejects.toThrow(/nothing was stored/);
    expect(await readMeta(ledger, 'swallowed')).toBeUndefined();
  });

  test('is the end of its transaction', async () => {
    const tx = await (await open()).write(async (tx) => tx);
    await expect(writeMeta(tx, 'late', true)).rejects.toThrow(/is over/);
  });
});

test('a node that stalls halfway through a statement loses the lock, and its transaction', async () => {
  const [{ relay, ledger }, other] = [await openThroughRelay(), await open()];
  const locked = new Promise<void>((resolve) => {
    relay.judge = (sent) => {
      if (!sent.includes('frozen')) return 'pass';
      resolve();
      return 'stall halfway';
    };
  });
  const stalled = put(ledger, 'frozen', 'x'.repeat(5000)).catch((error) => error);
  await locked;
  await put(other, 'went on');
  expect((await stalled).message).toMatch(/was lost: terminating connection due to administrator/);
  expect([await readMeta(other, 'went on'), await readMeta(other, 'frozen')]).toEqual([true, undefined]);
});

test("time is the database's, however wrong a node's clock is", async () => {
  const clock = { ...systemClock, nowMs: () => Date.now() - 3_600_000 };
  const ledger = await open(postgres.url, { clock });
  const [beforeMs, { nowMs, clockOffsetMs }, afterMs] = [Date.now(), await ledger.write(async (tx) => tx), Date.now()];
  expect([beforeMs <= nowMs, nowMs <= afterMs]).toEqual([true, true]);
  expect(clockOffsetMs).toBeGreaterThanOrEqual(3_600_000);
  expect(clockOffsetMs).toBeLessThanOrEqual(3_600_001 + afterMs - beforeMs);
});

describe('setting up', () => {
  const failureOf = (url: string) => open(url).then(() => 'opened', inspect);

  test('names the cause of a refusal, and never the password', async () => {
    const { password } = new URL(postgres.url);
    const failures = [
      await failureOf(postgres.url.replace(password, `${password}-wrong`)),
      await failureOf(`${postgres.url}_missing`),
      await failureOf(`${postgres.url}?sslmode=verify-full`),
      await failureOf(await postgres.server.createDatabase("encoding 'LATIN2'")),
    ];
    const causes = [/password authentication failed/, /does not exist/, /does not support SSL/, /encoding is LATIN2/];
    expect(failures).toEqual(causes.map((cause) => expect.stringMatching(cause)));
    expect(failures.join()).not.toContain(password);
  });

  test('speaks TLS, and only to a server whose authority it was given', async () => {
    const folder = mkdtempSync(join(tmpdir(), 'ksef-postgres-tls-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const { caFile, brokerFile } = await createCertificates(folder);
    const server = await startPostgres({}, readFileSync(brokerFile));
    onTestFinished(server.close);
    const url = `${await server.createDatabase()}?sslmode=verify-full`;
    expect(await failureOf(url)).toMatch(/unable to verify/);
    const { db } = await open(`${url}&sslrootcert=${caFile}`);
    expect((await sql`select ssl from pg_stat_ssl where pid = pg_backend_pid()`.execute(db)).rows).toEqual([
      { ssl: true },
    ]);
  });

  test('quotes no row in an error', async () => {
    const ledger = await open();
    const twice = [1, 2].map((id) => invoice(id, { client_ref: 'Jan-private' }));
    const failure = await store(ledger, ...twice).catch(inspect);
    expect(failure).toMatch(/unique/);
    expect(failure).not.toContain('private');
  });

  test("needs only a schema of its own, and leaves the database's other tables alone", async () => {
    const url = await postgres.server.createDatabase();
    const { username } = new URL(url);
    await postgres.server.admin(
      `alter database ${username} owner to postgres; create table invoices (theirs text)`,
      url,
    );
    expect(await failureOf(url)).toMatch(/CREATE SCHEMA ksef_pipeline AUTHORIZATION/);
    await postgres.server.admin(`create schema ksef_pipeline authorization ${username}`, url);
    await store(await open(url), invoice(1));
    expect(await postgres.server.admin('select * from public.invoices', url)).toEqual([]);
  });

  test('takes up a changed password at its next connection', async () => {
    let url = await postgres.server.createDatabase();
    const { username, password } = new URL(url);
    const ledger = await open(url, { url: async () => url });
    await postgres.server.admin(`alter user ${username} password 'changed'`);
    url = url.replace(password, 'changed');
    await postgres.server.restart();
    await put(ledger, 'after change');
  });
});
