import { startPostgres } from '../../../infra/servers/postgres.ts';
import type { Bench } from '../bench.ts';
import { measureRun, percent, printRuns, withStandIn } from '../measure.ts';
import { benchSeller, eventsFile, ndjsonBaseline } from '../submit-job.ts';

/** `submit` of the same file into each kind of ledger. PostgreSQL has its stock settings, and shares the cores. */
export async function measure(bench: Bench): Promise<void> {
  const sqlite = await ndjsonBaseline(bench);
  const server = await startPostgres();
  try {
    const url = await server.createDatabase();
    const postgres = await withStandIn(bench, (standInUrl) => {
      const env = { ...benchSeller(bench, standInUrl).env, DATABASE_URL: url };
      return measureRun(bench, ['submit', '--json', eventsFile(bench)], { env });
    });
    const numbers = new Set(postgres.json().flatMap(({ ksef_number }) => ksef_number ?? [])).size;
    if (numbers !== bench.count) throw new Error(`submit gave ${numbers} KSeF numbers for ${bench.count} invoices`);
    const [usage] = await server.admin(
      `select pg_database_size(datid) as bytes, active_time + idle_in_transaction_time as busy_ms
        from pg_stat_database where datname = current_database()`,
      url,
    );
    const each = (total: unknown) => Math.round(Number(total) / bench.count);
    printRuns(bench.count, { SQLite: sqlite, PostgreSQL: postgres });
    console.log(`  PostgreSQL reaches ${percent(sqlite.wallMs, postgres.wallMs)} of the SQLite rate`);
    console.log(
      `  Each invoice took ${each(Number(usage?.busy_ms) * 1000)} µs of its sessions' time and ${each(usage?.bytes)} bytes`,
    );
  } finally {
    await server.close();
  }
}
