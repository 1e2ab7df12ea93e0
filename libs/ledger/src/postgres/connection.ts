import pLimit from 'p-limit';
import pg from 'pg';
import { LedgerUnusable } from '../ledger.ts';

const CONNECT_TIMEOUT_MS = 5000;
const KEEP_ALIVE_AFTER_MS = 10_000;

/** SQLSTATEs of a connection that is over or cannot be had for now: shutdown, start-up, no free slot, a standby. */
const AWAY = /^(08|57P0|53300|25P03|25006)/;

const SESSION_SETTINGS = {
  // Every hot query has its index. Statistics always lag behind a queue, and must not talk the planner out of it.
  enable_seqscan: 'off',
  enable_bitmapscan: 'off',
  enable_mergejoin: 'off',
  jit: 'off',
  max_parallel_workers_per_gather: '0',
  // For a stalled holder of the write lock that no other node may end.
  idle_in_transaction_session_timeout: '30s',
  tcp_keepalives_idle: '30',
};

/** Ids, times and counts all stay below 2^53. */
const types = new pg.TypeOverrides();
types.setTypeParser(pg.types.builtins.INT8, Number);
types.setTypeParser(pg.types.builtins.NUMERIC, Number);

/** The connection is lost or cannot be made; a new one may work. */
export class DatabaseAway extends LedgerUnusable {}

/** PostgreSQL refused a statement. Its details are dropped, since they quote rows. */
export class StatementFailed extends Error {
  readonly code: string | undefined;

  constructor({ message, code }: pg.DatabaseError) {
    super(`PostgreSQL: ${message}`);
    this.code = code;
  }
}

/** One session, whose errors name the server and never its URL. */
export class Connection {
  readonly client: pg.Client;
  readonly ended: Promise<void>;
  isUsable = true;
  readonly #inTurn = pLimit(1);

  constructor(url: string) {
    this.client = new pg.Client({
      connectionString: url,
      fallback_application_name: 'ksef-pipeline',
      connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
      keepAlive: true,
      keepAliveInitialDelayMillis: KEEP_ALIVE_AFTER_MS,
      types,
    });
    this.client.on('error', () => this.cut());
    this.ended = new Promise((resolve) => this.client.once('end', resolve));
  }

  get address(): string {
    return `${this.client.host}:${this.client.port}/${this.client.database}`;
  }

  async open(schema: string): Promise<void> {
    try {
      await this.client.connect();
    } catch (error) {
      this.cut();
      const message = `PostgreSQL at ${this.address} cannot be used: ${causeOf(error)}. Check DATABASE_URL and the server.`;
      throw isRefusal(error) ? new LedgerUnusable(message) : new DatabaseAway(message);
    }
    const settings = Object.entries({ ...SESSION_SETTINGS, search_path: `"${schema}"` });
    // An acknowledged invoice must be on disk, whatever the server's default. A stricter one stands.
    await this.query(`${settings.map(([name, value]) => `select set_config('${name}', '${value}', false);`).join('')}
      select set_config('synchronous_commit', 'on', false) where current_setting('synchronous_commit') = 'off'`);
  }

  async query(text: string, values?: unknown[]): Promise<pg.QueryResult> {
    try {
      return await this.#inTurn(() => this.client.query(text, values));
    } catch (error) {
      if (isRefusal(error)) throw new StatementFailed(error);
      this.cut();
      throw new DatabaseAway(`The connection to PostgreSQL at ${this.address} was lost: ${causeOf(error)}`);
    }
  }

  /** Runs several statements in one round trip, and gives the last one's result. */
  async script(statements: string[]): Promise<pg.QueryResult> {
    return [await this.query(statements.join(';'))].flat().at(-1) as pg.QueryResult;
  }

  /** Says goodbye without waiting for an answer, which a server that is cut off never gives. */
  close(): void {
    if (this.isUsable) void this.client.end();
    this.isUsable = false;
    setImmediate(() => this.cut());
  }

  /** Whatever waits on this connection fails at once. */
  cut(): void {
    this.isUsable = false;
    this.client.connection.stream.destroy();
  }
}

function isRefusal(error: unknown): error is pg.DatabaseError {
  return error instanceof pg.DatabaseError && !AWAY.test(error.code ?? '');
}

function causeOf(error: unknown): string {
  const { message, code } = error as NodeJS.ErrnoException;
  return message || String(code);
}
