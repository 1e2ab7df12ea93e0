import { execFile, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chown, mkdtemp, readdir, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import pg from 'pg';
import { freePorts } from './free-port.ts';
import { runTool } from './tool.ts';
import { whenLogged } from './when-logged.ts';

const DEBIAN_FOLDER = '/usr/lib/postgresql';
const STOP_SIGNALS = { fast: 'SIGINT', crash: 'SIGQUIT' } as const;

export interface PostgresServer {
  port: number;
  /** The URL of a new, empty database, for its owner, who is no superuser. Its locale is Polish unless told otherwise. */
  createDatabase(options?: string): Promise<string>;
  /** Runs SQL as the superuser, in the database of that URL if one is given. */
  admin(text: string, url?: string): Promise<Record<string, unknown>[]>;
  /** Keeps the data and the port for `start`. After `crash`, the next start recovers from the log. */
  stop(how?: keyof typeof STOP_SIGNALS): Promise<void>;
  start(): Promise<void>;
  restart(how?: keyof typeof STOP_SIGNALS): Promise<void>;
  /** Ends the server and deletes its data. */
  close(): Promise<void>;
}

/** Starts a PostgreSQL cluster of its own on a free loopback port, with the stock settings but for those given. */
export async function startPostgres(settings: Record<string, string> = {}, tlsPem?: Buffer): Promise<PostgresServer> {
  const [programs, user, [port = 0]] = await Promise.all([programFolder(), serverUser(), freePorts(1)]);
  const folder = await mkdtemp(join(tmpdir(), 'ksef-postgres-'));
  const password = randomBytes(12).toString('hex');
  await writeFile(join(folder, 'password'), password);
  await writeFile(join(folder, 'tls.pem'), tlsPem ?? '', { mode: 0o600 });
  if (user) for (const path of [folder, join(folder, 'tls.pem')]) await chown(path, user.uid, user.gid);
  const asUser = { ...user, cwd: folder };
  const initdb = '-D data -U postgres --pwfile password -A scram-sha-256 -E UTF8 --no-locale --no-sync'.split(' ');
  await promisify(execFile)(join(programs, 'initdb'), initdb, asUser);
  const tls = tlsPem && { ssl: 'on', ssl_cert_file: '../tls.pem', ssl_key_file: '../tls.pem' };
  const all = { ...tls, port, listen_addresses: '127.0.0.1', unix_socket_directories: '', ...settings };
  const args = ['-D', 'data', ...Object.entries(all).map(([name, value]) => `--${name}=${value}`)];
  const launch = () =>
    whenLogged(spawn(join(programs, 'postgres'), args, { ...asUser, stdio: 'pipe' }), {
      name: 'PostgreSQL',
      readyLine: 'ready to accept connections',
      endSignal: STOP_SIGNALS.crash,
    });
  let child = await launch();
  let databases = 0;

  const server: PostgresServer = {
    port,
    async createDatabase(options = "locale_provider icu icu_locale 'pl-PL'") {
      const name = `ledger_${++databases}`;
      const secret = randomBytes(12).toString('hex');
      await server.admin(`create user ${name} password '${secret}'`);
      await server.admin(`create database ${name} owner ${name} template template0 ${options}`);
      return `postgres://${name}:${secret}@127.0.0.1:${port}/${name}`;
    },
    async admin(text, url) {
      const database = url ? new URL(url).pathname.slice(1) : 'postgres';
      const client = new pg.Client({ host: '127.0.0.1', port, user: 'postgres', password, database, ssl: false });
      await client.connect();
      return [await client.query(text).finally(() => client.end())].flat().at(-1)?.rows ?? [];
    },
    async stop(how = 'fast') {
      if (child.exitCode === null && child.kill(STOP_SIGNALS[how])) await once(child, 'exit');
    },
    async start() {
      child = await launch();
    },
    async restart(how) {
      await server.stop(how);
      await server.start();
    },
    async close() {
      await server.stop('crash');
      await rm(folder, { recursive: true, force: true });
    },
  };
  return server;
}

async function programFolder(): Promise<string> {
  if (process.env.POSTGRES_TEST_BIN) return process.env.POSTGRES_TEST_BIN;
  const versions = await readdir(DEBIAN_FOLDER).catch(() => []);
  if (versions.length > 0) return join(DEBIAN_FOLDER, String(Math.max(...versions.map(Number))), 'bin');
  throw new Error('These tests need PostgreSQL 15+: install the postgresql package, or set POSTGRES_TEST_BIN.');
}

/** PostgreSQL refuses to run as root. */
async function serverUser(): Promise<{ uid: number; gid: number } | undefined> {
  if (process.getuid?.() !== 0) return undefined;
  const id = async (flag: string) => Number(await runTool('id', 'coreutils', [flag, 'nobody']));
  return { uid: await id('-u'), gid: await id('-g') };
}
