import { type ChildProcess, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CreateBucketCommand, ListBucketsCommand, S3Client } from '@aws-sdk/client-s3';
import { condaProgram } from './conda.ts';
import { freePorts } from './free-port.ts';

const START_MAX_MS = 60_000;

/** The one key of the server's built-in key service. */
export const KMS_KEY_ID = 'test-key';

export interface S3Server {
  endpoint: string;
  credentials: { accessKeyId: string; secretAccessKey: string };
  client: S3Client;
  /** Makes a bucket, and gives the product's variables for it. */
  createBucket(name: string, options?: { objectLock?: boolean }): Promise<Record<string, string>>;
  /** Keeps the data and the port for `start`. */
  stop(signal?: 'SIGTERM' | 'SIGKILL'): Promise<void>;
  start(): Promise<void>;
  restart(signal?: 'SIGTERM' | 'SIGKILL'): Promise<void>;
  /** Kills the server and deletes its data. */
  close(): Promise<void>;
}

/** Starts MinIO on a free loopback port, and resolves once it serves. */
export async function startS3(): Promise<S3Server> {
  const program = await condaProgram('minio-server', 'minio');
  const folder = await mkdtemp(join(tmpdir(), 'ksef-s3-'));
  const address = `127.0.0.1:${(await freePorts(1))[0]}`;
  const endpoint = `http://${address}`;
  const credentials = { accessKeyId: 'test-user', secretAccessKey: 'test-password' };
  const client = new S3Client({ endpoint, credentials, region: 'us-east-1', forcePathStyle: true });
  const args = ['server', '--quiet', '--address', address, '--certs-dir', join(folder, 'certs'), join(folder, 'data')];
  const env = {
    HOME: folder,
    MINIO_ROOT_USER: credentials.accessKeyId,
    MINIO_ROOT_PASSWORD: credentials.secretAccessKey,
    MINIO_KMS_SECRET_KEY: `${KMS_KEY_ID}:${randomBytes(32).toString('base64')}`,
    // No console, and no call to its makers about updates.
    MINIO_BROWSER: 'off',
    MINIO_UPDATE: 'off',
  };
  const launch = () => whenServing(spawn(program, args, { env, stdio: ['ignore', 'ignore', 'pipe'] }), client);
  let child = await launch();
  const server: S3Server = {
    endpoint,
    credentials,
    client,
    async createBucket(name, { objectLock } = {}) {
      await client.send(new CreateBucketCommand({ Bucket: name, ObjectLockEnabledForBucket: objectLock }));
      return {
        S3_BUCKET: name,
        S3_ENDPOINT: endpoint,
        AWS_ACCESS_KEY_ID: credentials.accessKeyId,
        AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
        AWS_EC2_METADATA_DISABLED: 'true',
      };
    },
    async stop(signal = 'SIGTERM') {
      if (child.exitCode === null && child.signalCode === null && child.kill(signal)) await once(child, 'exit');
    },
    async start() {
      child = await launch();
    },
    async restart(signal) {
      await server.stop(signal);
      await server.start();
    },
    async close() {
      client.destroy();
      await server.stop('SIGKILL');
      await rm(folder, { recursive: true, force: true });
    },
  };
  return server;
}

async function whenServing(child: ChildProcess, client: S3Client): Promise<ChildProcess> {
  const killChild = (): boolean => child.kill('SIGKILL');
  process.once('exit', killChild);
  child.once('exit', () => process.off('exit', killChild));
  let said = '';
  child.stderr?.on('data', (text) => {
    said = (said + text).slice(-4000);
  });
  for (const giveUpAtMs = Date.now() + START_MAX_MS; child.exitCode === null && Date.now() < giveUpAtMs; ) {
    if (await client.send(new ListBucketsCommand()).catch(() => false)) return child;
    await sleep(50);
  }
  killChild();
  throw new Error(`MinIO did not come to serve:\n${said}`);
}
