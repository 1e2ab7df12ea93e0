import { setMaxListeners } from 'node:events';
import { whenAborted } from '@ksef-pipeline/engine/timing/signals';
import type { Command } from 'commander';
import { hasCredentials } from '../credentials.ts';
import { messageOf } from '../failure.ts';
import { ledgerPlace } from '../open-ledger.ts';
import { type Runtime, withRuntime } from '../runtime.ts';
import { PARTS } from '../serve/list.ts';
import type { Part } from '../serve/part.ts';
import { type ConfigOption, configOption, loadSettings } from '../settings/load.ts';
import { stopSignal } from '../stop-signal.ts';

/** Time to close the ledger after the drain's deadline. */
const CLOSING_MS = 3000;

export function define(command: Command): void {
  command.addOption(configOption()).option('--watch <dir>', 'take invoice files from this folder');
  command.action(async (options: ConfigOption & { watch?: string }) => {
    const stop = stopSignal();
    const variables = options.watch ? { ...process.env, KSEF_WATCH_DIR: options.watch } : process.env;
    await withRuntime(await loadSettings(options, variables), { role: 'service' }, (runtime) => serve(runtime, stop));
  });
}

export async function serve(
  runtime: Runtime,
  stop: AbortSignal,
  onServing?: (parts: Map<string, Part>) => Promise<void>,
): Promise<void> {
  const { settings, log } = runtime;
  const parts = new Map<string, Part>();
  log.info({ environment: settings.ksef.environment, ledger: await ledgerPlace(settings) }, 'starting');
  try {
    for (const { name, load } of PARTS.filter(({ wanted }) => wanted(settings))) {
      if (!stop.aborted) parts.set(name, await (await load()).start(runtime));
    }
    if (!settings.sellers.some(hasCredentials)) log.warn('no seller has credentials, so this process sends nothing');
    log.info({ parts: [...parts.keys()], sellers: settings.sellers.length }, 'serving');
    await onServing?.(parts);
    await whenAborted(stop);
  } finally {
    await drain(runtime, parts);
  }
}

async function drain({ settings, log, engine }: Runtime, parts: Map<string, Part>): Promise<void> {
  const deadlineMs = settings.process.drainDeadline;
  const deadline = AbortSignal.timeout(deadlineMs);
  setMaxListeners(0, deadline);
  log.info({ deadline_ms: deadlineMs }, 'draining');
  setTimeout(() => {
    log.warn('the drain outlasted its deadline; what is left resumes at the next start');
    process.exit();
  }, deadlineMs + CLOSING_MS).unref();
  const each = (step: 'stopIntake' | 'stop') =>
    Promise.all(
      [...parts].map(([name, part]) =>
        part[step]?.(deadline).catch((error) => log.error({ part: name, cause: messageOf(error) }, 'could not stop')),
      ),
    );
  await each('stopIntake');
  await engine.stop(deadline);
  await each('stop');
  log.info('stopped');
}
