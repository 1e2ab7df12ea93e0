import { join } from 'node:path';
import { systemClock as clock } from '@ksef-pipeline/ksef/system-clock';
import { readNodes } from '@ksef-pipeline/ledger/leases';
import { writeMeta } from '@ksef-pipeline/ledger/meta';
import { openSqliteLedger } from '@ksef-pipeline/ledger/sqlite';
import { describe, expect, onTestFinished, test } from 'vitest';
import { useSimulator } from '../e2e/fixture.ts';
import { type Env, run, start, startServe } from '../e2e/harness.ts';
import { control } from '../e2e/simulator-control.ts';
import { Nodes } from './cluster/nodes.ts';
import { range } from './kafka/serve-fixture.ts';
import { openAt, usePostgres } from './postgres/fixture.ts';

const postgres = usePostgres({ fsync: 'off' });
const ksef = useSimulator(['--light']);

/** A seller with 1,200 accepted invoices and an invalid one in an embedded ledger, and an empty database. */
async function sellerWithHistory() {
  const seller = ksef.newSeller();
  const input = `${range(0, 1200)
    .map((number) => seller.event(number))
    .join('')}{"xml":"not XML"}\n`;
  const submit = (env: Env) => run(['submit', '--json', '-'], { env, input });
  const outcomes = (await submit(seller.env)).json();
  expect(outcomes.filter(({ status }) => status === 'accepted')).toHaveLength(1200);
  const url = await postgres.server.createDatabase();
  return { seller, submit, outcomes, url, env: { ...seller.env, DATABASE_URL: url } };
}

const move = (env: Env) => run(['move-ledger', '--json'], { env });
const refusal = (cause: RegExp) => ({ status: 2, stderr: expect.stringMatching(cause) });

/** Runs this PL/pgSQL as a row goes into the database's `invoices`. */
async function onInsert(url: string, body: string, trigger = 'trigger odd before insert on ksef_pipeline.invoices') {
  await (await openAt(url)).close();
  await postgres.server.admin(
    `create function odd() returns trigger language plpgsql as $$ begin ${body}; return new; end $$;
    create ${trigger} for each row execute function public.odd()`,
    url,
  );
  return () => postgres.server.admin('drop function odd cascade', url);
}

describe('move-ledger', () => {
  test('brings the history along, and leaves the old ledger unable to send', async () => {
    const { seller, submit, outcomes, env } = await sellerWithHistory();
    const serving = await startServe({ env: seller.env });
    expect(await move(env)).toMatchObject(refusal(/is running on the embedded ledger/));
    await serving.stop('SIGKILL');
    const path = join(seller.env.KSEF_DATA_DIR, 'ledger.sqlite');
    const openAlready = await openSqliteLedger({ path, environment: 'simulator', clock });
    onTestFinished(openAlready.close);

    expect((await move(env)).json()).toMatchObject([{ already_moved: false, rows: { invoices: 1201 } }]);
    expect((await submit(env)).json()).toEqual(outcomes);
    expect((await control(ksef.url, 'GET', 'summary')).duplicates_received).toEqual({ batch: 0, online: 0 });

    expect(await submit(seller.env)).toMatchObject(refusal(/has moved to PostgreSQL at 127.0.0.1/));
    await expect(openAlready.write((tx) => writeMeta(tx, 'any', 1))).rejects.toThrow(/has moved/);
    expect((await move(env)).json()).toMatchObject([{ already_moved: true }]);
    expect(await move({ ...env, DATABASE_SCHEMA: 'second' })).toMatchObject(refusal(/a second copy/));
  });

  test('changes nothing if the copy differs or the database is in use', async () => {
    const { seller, submit, outcomes, url, env } = await sellerWithHistory();
    const mend = await onInsert(url, "if new.client_ref = 'order-1100' then new.source = 'changed'; end if");
    expect(await move(env)).toMatchObject(refusal(/copy of the table invoices differs/));
    expect(await postgres.server.admin('select id from ksef_pipeline.invoices', url)).toEqual([]);
    await mend();
    await run(['submit', '-'], { env: { ...env, KSEF_DATA_DIR: join(seller.cwd, 'other') }, input: seller.event(-1) });
    expect(await move(env)).toMatchObject(refusal(/already holds a ledger in use/));
    expect((await submit(seller.env)).json()).toEqual(outcomes);
  });

  test('is demanded while invoices wait in the embedded ledger, and they are sent afterwards', async () => {
    const seller = ksef.newSeller();
    const env = { ...seller.env, DATABASE_URL: await postgres.server.createDatabase() };
    await run(['pause'], { env: seller.env });
    const [held] = (await run(['submit', '--json', '-'], { env: seller.env, input: seller.event(1) })).json();
    expect(await run(['serve'], { env })).toMatchObject(refusal(/still waiting in the embedded ledger/));
    await move(env);
    await run(['resume'], { env });
    const sent = await run(['submit', '--json', '-'], { env, input: seller.event(1) });
    expect([held.status, sent.json()]).toMatchObject(['held', [{ id: held.id, status: 'accepted' }]]);
  });

  test('finishes when run again after a kill', async () => {
    const { seller, submit, outcomes, url, env } = await sellerWithHistory();
    const mend = await onInsert(url, 'perform pg_sleep(300)');
    const moving = start(['move-ledger'], { env });
    const sleepers = "from pg_stat_activity where wait_event = 'PgSleep'";
    await expect.poll(() => postgres.server.admin(`select 1 ${sleepers}`)).toHaveLength(1);
    await moving.stop('SIGKILL');
    await postgres.server.admin(`select pg_terminate_backend(pid) ${sleepers}`);
    await mend();
    expect(await submit(seller.env)).toMatchObject(refusal(/run move-ledger again/));
    expect((await move(env)).json()).toMatchObject([{ rows: { invoices: 1201 } }]);
    expect((await submit(env)).json()).toEqual(outcomes);
  });
});

test("an urgent invoice taken by one process wakes another's sender, also after a restart of PostgreSQL", async () => {
  const seller = ksef.newSeller();
  const url = await postgres.server.createDatabase();
  const ledger = await openAt(url);
  onTestFinished(ledger.close);
  // With so long a lease and window, nothing but a signal makes the service look.
  const env = { ...seller.env, DATABASE_URL: url, KSEF_LEASE: '1h', KSEF_BATCH_WINDOW: '1h' };
  const nodes = new Nodes(ledger, () => env);
  await nodes.start();
  const senders = await nodes.senders();
  for (const number of [1, 2]) {
    const sent = await run(['submit', '--urgent', '--json', '--timeout', '60s', '-'], {
      env,
      input: seller.event(number),
    });
    expect(sent.json()).toMatchObject([{ status: 'accepted', lane: 'online' }]);
    await postgres.server.restart();
  }
  expect(await nodes.senders()).toEqual(senders);
  expect((await nodes.started[0].stop()).status).toBe(0);
  expect(await readNodes(ledger)).toEqual([]);
});
