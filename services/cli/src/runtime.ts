import { join } from 'node:path';
import type { Store } from '@ksef-pipeline/archive/store';
import { isHalfRestored } from '@ksef-pipeline/engine/archive/identity';
import { type Engine, startEngine } from '@ksef-pipeline/engine/engine';
import { createQuota } from '@ksef-pipeline/engine/quota/quota';
import type { EngineSettings, Role, Seller } from '@ksef-pipeline/engine/setup';
import type { Clock, Transport } from '@ksef-pipeline/ksef/call';
import { systemClock } from '@ksef-pipeline/ksef/system-clock';
import { createTransport, type ProxySettings } from '@ksef-pipeline/ksef/transport';
import type { Ledger } from '@ksef-pipeline/ledger/ledger';
import type { Logger } from 'pino';
import { loadSeller } from './credentials.ts';
import { CommandError, messageOf } from './failure.ts';
import { createLog } from './log.ts';
import { bodyFetcher, openArchive } from './open-archive.ts';
import { dataDirOf, openLedger } from './open-ledger.ts';
import { accountsOf } from './settings/accounts.ts';
import type { Settings } from './settings/schema.ts';
import type { SellerSettings } from './settings/sellers.ts';
import { stopSignal } from './stop-signal.ts';
import { openTasks } from './tasks.ts';

export interface Runtime {
  settings: Settings;
  log: Logger;
  clock: Clock;
  transport: Transport;
  ledger: Ledger;
  archive: Store;
  engine: Engine;
}

export interface RuntimeOptions {
  role: Role;
  /** Too little work to be worth a worker thread. */
  small?: boolean;
  proxy?: ProxySettings;
}

/** Opens the ledger and starts the engine for as long as `work` runs. To drain, `work` calls `engine.stop` itself. */
export async function withRuntime<T>(
  settings: Settings,
  { role, small, proxy }: RuntimeOptions,
  work: (runtime: Runtime) => Promise<T>,
): Promise<T> {
  const opened: { close(): Promise<void> }[] = [];
  const keep = <Resource extends (typeof opened)[number]>(resource: Resource): Resource => {
    opened.unshift(resource);
    return resource;
  };
  const clock = systemClock;
  const log = await createLog(settings.process.logLevel ?? (role === 'service' ? 'info' : 'warn'));
  try {
    const sellers = await Promise.all(settings.sellers.map((seller) => sellerOf(seller, role, log)));
    const tasks = keep(await openTasks({ small, threads: settings.process.workerThreads }));
    if (role !== 'reader') tasks.warmUp(false);
    if (role === 'service') tasks.warmUp(true);
    const { transport } = keep(createTransport(proxy));
    const ledger = keep(await openLedger(settings, clock));
    if (role !== 'reader' && (await isHalfRestored(ledger))) {
      throw new CommandError(
        'a restore of this ledger has not finished, so invoices could be sent again. Run `archive restore` to its end',
      );
    }
    const { name, baseUrl } = settings.ksef;
    const shared = { log, clock, transport, ledger };
    const setup = { tasks, sellers, role, environment: { name, baseUrl }, settings: engineSettings(settings) };
    const intake = { quota: createQuota(accountsOf(settings)), fetchBody: bodyFetcher(settings, transport) };
    const engine = keep(await startEngine({ ...shared, ...setup, ...intake }));
    const runtime = { ...shared, settings, engine, archive: openArchive(settings, transport) };
    // Those who only ever run commands get their archive too.
    const archiving = role === 'command' ? await (await import('./serve/archive.ts')).start(runtime) : undefined;
    const stop = archiving && stopSignal();
    const result = await work(runtime);
    if (stop) await archiving.stop(archivingDeadline(settings, stop));
    return result;
  } finally {
    // A failure to close must hide neither the result nor the failure that led here.
    for (const resource of opened) await resource.close().catch((error) => log.error(messageOf(error)));
  }
}

/** A large session may take longer than a drain to archive, and would then never be. Ctrl-C ends the wait. */
function archivingDeadline(settings: Settings, stop: AbortSignal): AbortSignal {
  return stop.aborted ? AbortSignal.timeout(settings.process.drainDeadline) : stop;
}

function engineSettings(settings: Settings): EngineSettings {
  const { batchWindow, partSize, fallbackWait, issuedNotBefore, ...sameNames } = settings.sending;
  return {
    ...sameNames,
    issuedNotBefore,
    batchWindowMs: batchWindow,
    partBytes: partSize,
    fallbackWaitMs: fallbackWait,
    leaseMs: settings.process.lease,
    freeBytesMin: settings.process.minFreeSpace,
    spoolDir: join(dataDirOf(settings), 'spool'),
  };
}

async function sellerOf(settings: SellerSettings, role: Role, log: Logger): Promise<Seller> {
  const seller = await loadSeller(settings);
  if (seller.offlineProblem === undefined) return seller;
  if (role === 'command') throw new CommandError(seller.offlineProblem);
  // One lapsed certificate must not keep a service from sending.
  log.error({ context: seller.context.value }, `offline invoices get no second QR code: ${seller.offlineProblem}`);
  return seller;
}
