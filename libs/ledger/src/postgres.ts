import { EventEmitter } from 'node:events';
import { Kysely, PostgresAdapter, PostgresIntrospector } from 'kysely';
import pLimit from 'p-limit';
import type { Ledger, LedgerClock, Topic } from './ledger.ts';
import { migrate } from './migrate.ts';
import { Connections, type Server } from './postgres/connections.ts';
import { createQueryCompiler, dialect } from './postgres/dialect.ts';
import { driverOf } from './postgres/driver.ts';
import { createSchema, tuneTables } from './postgres/prepare.ts';
import { Signals } from './postgres/signals.ts';
import { begin, commit, rollBack } from './postgres/transaction.ts';
import type { Schema } from './schema.ts';

export interface PostgresOptions extends Server {
  environment: string;
  clock: LedgerClock;
}

const READS_AT_ONCE = 4;

/**
 * A write whose connection is lost at its commit rejects although it may have been stored. It is never run twice
 * here: as after a crash, the caller starts again from what the ledger says.
 */
export async function openPostgresLedger(options: PostgresOptions): Promise<Ledger> {
  const connections = new Connections(options);
  const topics = new EventEmitter().setMaxListeners(0);
  const signals = new Signals(connections, (topic) => topics.emit(topic));
  const reading = pLimit(READS_AT_ONCE);
  // One place in the queue for the lock, so a frozen process can hold up the others only once.
  const writing = pLimit(1);

  const ledger: Ledger = {
    db: kyselyOn((text, values) => {
      const deadlineMs = connections.deadlineMs();
      return reading(() => connections.read(text, values, deadlineMs));
    }),
    dialect,
    write(work) {
      const deadlineMs = connections.deadlineMs();
      return writing(async () => {
        const { connection, ...times } = await begin(connections, options.clock, deadlineMs);
        const raised = new Set<Topic>();
        let isOver = false;
        // A statement that came late would otherwise run in the connection's next transaction.
        const db = kyselyOn((text, values) =>
          isOver ? Promise.reject(new Error('The transaction is over')) : connection.query(text, values),
        );
        try {
          const result = await work({ db, dialect, ...times, signal: (topic) => void raised.add(topic) }).finally(
            () => {
              isOver = true;
            },
          );
          await commit(connection, signals.statementFor([...raised]));
          for (const topic of raised) topics.emit(topic);
          return result;
        } catch (error) {
          await rollBack(connection);
          throw error;
        } finally {
          connections.release(connection);
        }
      });
    },
    listen(topic, listener) {
      topics.on(topic, listener);
      return () => topics.off(topic, listener);
    },
    freeBytes: async () => undefined,
    async close() {
      connections.stopWaiting();
      await writing(() => connections.close());
    },
  };

  try {
    await signals.start();
    await createSchema(ledger, options.schema);
    await migrate(ledger, options.environment);
    await tuneTables(ledger);
  } catch (error) {
    await ledger.close();
    throw error;
  }
  return ledger;
}

function kyselyOn(query: Parameters<typeof driverOf>[0]): Kysely<Schema> {
  return new Kysely({
    dialect: {
      createDriver: () => driverOf(query),
      createAdapter: () => new PostgresAdapter(),
      createQueryCompiler,
      createIntrospector: (db) => new PostgresIntrospector(db),
    },
  });
}
