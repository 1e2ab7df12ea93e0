import { setImmediate as nextTurn } from 'node:timers/promises';
import { CompiledQuery, type Kysely } from 'kysely';
import type { Schema } from '../schema.ts';

type Db = Kysely<Schema>;

interface Job {
  work(db: Db): Promise<unknown>;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/** A commit takes no more work once it has run this long, so that the event loop gets its turn. */
const SHARE_FOR_MS = 8;

const SAVEPOINT = CompiledQuery.raw('savepoint job');
const UNDO = CompiledQuery.raw('rollback to job');
const RELEASE = CompiledQuery.raw('release job');

/** Runs transactions one after another. Small ones that wait together share a commit, and so its fsync. */
export class SharedCommits {
  readonly #db: Db;
  readonly #waiting: Job[] = [];
  #isRunning = false;

  constructor(db: Db) {
    this.#db = db;
  }

  /** Resolves once the work is durable. Work that throws is undone alone. */
  run<T>(work: (db: Db) => Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ work, resolve: resolve as Job['resolve'], reject });
      if (!this.#isRunning) void this.#runAll();
    });
  }

  async #runAll(): Promise<void> {
    this.#isRunning = true;
    do {
      // SQLite answers at once, so a run of transactions would otherwise keep the event loop from urgent work.
      await nextTurn();
      await this.#commit(this.#waiting.shift() as Job);
    } while (this.#waiting.length > 0);
    this.#isRunning = false;
  }

  async #commit(first: Job): Promise<void> {
    const jobs = [first];
    try {
      const endings = await this.#db.transaction().execute(async (db) => {
        const untilMs = performance.now() + SHARE_FOR_MS;
        const result = await first.work(db);
        const endings = [() => first.resolve(result)];
        while (this.#waiting.length > 0 && performance.now() < untilMs) {
          jobs.push(this.#waiting.shift() as Job);
          endings.push(await runApart(db, jobs.at(-1) as Job));
        }
        return endings;
      });
      for (const end of endings) end();
    } catch (error) {
      for (const job of jobs) job.reject(error);
    }
  }
}

/** Gives the way to tell the caller, for after the commit. */
async function runApart(db: Db, job: Job): Promise<() => void> {
  await db.executeQuery(SAVEPOINT);
  let end: () => void;
  try {
    const result = await job.work(db);
    end = () => job.resolve(result);
  } catch (error) {
    // A full disk has undone the whole transaction, and then fails everyone in it.
    await db.executeQuery(UNDO).catch(() => Promise.reject(error));
    end = () => job.reject(error);
  }
  await db.executeQuery(RELEASE);
  return end;
}
