import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { TOPICS, type Topic } from '../ledger.ts';
import type { Connection } from './connection.ts';
import { type Connections, RECONNECT_EVERY_MS } from './connections.ts';

const PING_EVERY_MS = 2500;
const PINGS_MISSED_MAX = 4;

/** Carries signals between processes by LISTEN and NOTIFY, and notices a server that has gone silent. */
export class Signals {
  readonly #connections: Connections;
  readonly #emit: (topic: Topic) => void;
  /** This process hears its own signals sooner by other means. */
  readonly #sender = randomUUID();

  constructor(connections: Connections, emit: (topic: Topic) => void) {
    this.#connections = connections;
    this.#emit = emit;
  }

  /** Rejects at once if the server cannot be used; from then on it reconnects by itself. */
  async start(): Promise<void> {
    void this.#keepListening(await this.#listen());
  }

  statementFor(topics: Topic[]): string[] {
    return topics.length === 0 ? [] : [`notify "${this.#connections.schema}", '${this.#sender} ${topics.join(' ')}'`];
  }

  async #listen(): Promise<Connection> {
    const connection = await this.#connections.connect();
    connection.client.on('notification', ({ payload = '' }) => {
      const [sender, ...named] = payload.split(' ');
      if (sender !== this.#sender) for (const topic of TOPICS) if (named.includes(topic)) this.#emit(topic);
    });
    await connection.query(`listen "${this.#connections.schema}"`).catch((error) => {
      connection.close();
      throw error;
    });
    return connection;
  }

  async #keepListening(first: Connection): Promise<void> {
    await this.#pingUntilEnded(first);
    while (!this.#connections.isClosed) {
      await sleep(RECONNECT_EVERY_MS);
      // Whoever reads or writes next meets the failure too, and reports it.
      const connection = await this.#listen().catch(() => undefined);
      if (!connection) continue;
      // Signals given meanwhile are lost.
      for (const topic of TOPICS) this.#emit(topic);
      await this.#pingUntilEnded(connection);
    }
  }

  /** Missed pings are counted, not timed, so that a pause of this process is not taken for the server's. */
  async #pingUntilEnded(connection: Connection): Promise<void> {
    let missed = 0;
    const answered = (): void => {
      missed = 0;
    };
    const timer = setInterval(() => {
      if (missed === 0) connection.query('select 1').then(answered, () => connection.cut());
      // A server that is cut off closes nothing, and statements sent to it would wait for many minutes.
      if (missed++ === PINGS_MISSED_MAX) this.#connections.cutAll();
    }, PING_EVERY_MS);
    await connection.ended;
    clearInterval(timer);
  }
}
