import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';

const CLI = fileURLToPath(new URL('../../dist/cli.js', import.meta.url));

export type Env = Record<string, string | undefined>;

export interface ProcessOptions {
  /** Added to this process's environment, from which every setting of the product is first removed. */
  env?: Env;
  cwd?: string;
  /** Written to standard input, which is then closed. Without it, standard input stays open. */
  input?: string | Uint8Array;
  /** What to run in place of the built command. */
  script?: string;
  nodeArgs?: string[];
}

export interface Ended {
  status: number | null;
  stdout: string;
  stderr: string;
  /** Standard output, read as JSON lines. */
  json(): Record<string, unknown>[];
}

export interface Running {
  child: ChildProcess;
  ended: Promise<Ended>;
  /** Resolves once either stream has matched; rejects, with the output, if the process ends first. */
  output(pattern: RegExp): Promise<RegExpExecArray>;
  stop(signal?: NodeJS.Signals): Promise<Ended>;
}

const PRODUCT_SETTINGS = /^(KSEF_|KAFKA_|S3_|AWS_|DATABASE_URL$|HTTPS?_PROXY$|NO_PROXY$)/i;

const running = new Set<Running>();

export function start(args: string[], options: ProcessOptions = {}): Running {
  const { env, cwd, input, script = CLI, nodeArgs = [] } = options;
  const inherited = Object.entries(process.env).filter(([name]) => !PRODUCT_SETTINGS.test(name));
  const child = spawn(process.execPath, [...nodeArgs, script, ...args], {
    cwd,
    env: { ...Object.fromEntries(inherited), ...env },
  });
  const seen = { stdout: '', stderr: '' };
  const watchers = new Set<() => void>();
  for (const name of ['stdout', 'stderr'] as const) {
    child[name].setEncoding('utf8').on('data', (text) => {
      seen[name] += text;
      for (const watcher of watchers) watcher();
    });
  }
  // The command may end without reading its input.
  child.stdin.on('error', () => {});
  if (input !== undefined) child.stdin.end(input);
  const json = () =>
    seen.stdout
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  const ended = once(child, 'close').then(([status]) => {
    running.delete(started);
    return { status, ...seen, json };
  });
  const started: Running = {
    child,
    ended,
    output: (pattern) =>
      new Promise((resolve, reject) => {
        const watcher = () => {
          const match = pattern.exec(seen.stdout) ?? pattern.exec(seen.stderr);
          if (match && watchers.delete(watcher)) resolve(match);
        };
        watchers.add(watcher);
        watcher();
        ended.then(({ stderr }) => reject(new Error(`${args[0]} ended before it printed ${pattern}:\n${stderr}`)));
      }),
    stop(signal = 'SIGTERM') {
      child.kill(signal);
      return ended;
    },
  };
  running.add(started);
  return started;
}

export function run(args: string[], options: ProcessOptions = {}): Promise<Ended> {
  return start(args, { input: '', ...options }).ended;
}

/** For `afterAll`: no process outlives a failed test. */
export async function killAll(): Promise<void> {
  await Promise.all([...running].map((started) => started.stop('SIGKILL')));
}

/** The `simulator` command on a free port. */
export async function startSimulatorProcess(args: string[] = [], options: ProcessOptions = {}) {
  const started = start(['simulator', '--port', '0', ...args], options);
  const [url] = await started.output(/http:\/\/127\.0\.0\.1:\d+\/v2/);
  return { ...started, url };
}

/** Resolves once every part of `serve` has started. */
export async function startServe({ args = [], ...options }: ProcessOptions & { args?: string[] }): Promise<Running> {
  const started = start(['serve', ...args], { ...options, env: { KSEF_HTTP_PORT: '0', ...options.env } });
  await started.output(/"msg":"serving"/);
  return started;
}

/** Where a running `serve` answers HTTP. */
export async function listeningUrl(service: Running): Promise<string> {
  const [, url] = await service.output(/"url":"(http[^"]+)","msg":"listening"/);
  return url;
}
