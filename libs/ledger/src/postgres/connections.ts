import { setTimeout as sleep } from 'node:timers/promises';
import type pg from 'pg';
import { Connection, DatabaseAway } from './connection.ts';

export interface Server {
  /** Asked for each new connection, so that a password can change while we run. */
  url: () => Promise<string>;
  /** Holds this ledger's tables and nothing else. Letters, digits and underscores. */
  schema: string;
  /** How long a read or a write waits for a server that is away, as in a restart. */
  outageWaitMs?: number;
}

const OUTAGE_WAIT_MS = 10_000;
export const RECONNECT_EVERY_MS = 200;

/** Every connection of one process, made when wanted and kept for the next user. */
export class Connections {
  readonly schema: string;
  readonly #server: Server;
  readonly #all = new Set<Connection>();
  #idle: Connection[] = [];
  #isWaiting = true;
  #isClosed = false;

  constructor(server: Server) {
    this.#server = server;
    this.schema = server.schema;
  }

  get isClosed(): boolean {
    return this.#isClosed;
  }

  /** Taken before a caller queues, so that a queue in an outage fails together and not one wait after another. */
  deadlineMs(): number {
    return performance.now() + (this.#server.outageWaitMs ?? OUTAGE_WAIT_MS);
  }

  async connect(): Promise<Connection> {
    const url = await this.#server.url();
    if (this.#isClosed) throw new Error('The ledger is closed');
    const connection = new Connection(url);
    this.#all.add(connection);
    void connection.ended.then(() => this.#all.delete(connection));
    await connection.open(this.schema);
    return connection;
  }

  /** Takes a first step that is safe to repeat, on new connections if need be. The caller releases the connection. */
  async acquire<T>(deadlineMs: number, step: (connection: Connection) => Promise<T>): Promise<[Connection, T]> {
    for (;;) {
      this.#idle = this.#idle.filter((connection) => connection.isUsable);
      let connection = this.#idle.pop();
      const isNew = connection === undefined;
      try {
        connection ??= await this.connect();
        return [connection, await step(connection)];
      } catch (error) {
        connection?.close();
        if (!(error instanceof DatabaseAway)) throw error;
        if (!isNew) continue;
        if (!this.#isWaiting || performance.now() > deadlineMs) throw error;
        await sleep(RECONNECT_EVERY_MS);
      }
    }
  }

  release(connection: Connection): void {
    this.#idle.push(connection);
  }

  async read(text: string, values: unknown[], deadlineMs: number): Promise<pg.QueryResult> {
    const [connection, result] = await this.acquire(deadlineMs, (connection) => connection.query(text, values));
    this.release(connection);
    return result;
  }

  cutAll(): void {
    for (const connection of this.#all) connection.cut();
  }

  stopWaiting(): void {
    this.#isWaiting = false;
  }

  close(): void {
    this.#isClosed = true;
    for (const connection of this.#all) connection.close();
  }
}
