import type { Store } from '@ksef-pipeline/archive/store';
import { readNodes } from '@ksef-pipeline/ledger/leases';
import type { Engine } from '../engine.ts';
import type { Term } from '../nodes/coordinator.ts';
import type { Core } from '../setup.ts';
import { Alarm } from '../timing/alarm.ts';
import { backoffMs } from '../timing/backoff.ts';
import { catchUp } from './catch-up.ts';
import type { Storage } from './documents.ts';

export interface ArchiverOptions {
  archive: Store;
  /** How long after its end an archived session's documents also stay in the ledger. */
  pruneAfterMs: number;
}

export interface Archiver {
  /** Call it once the engine has stopped. Writes what is left until the deadline; a failure is only logged. */
  finish(deadline: AbortSignal): Promise<void>;
}

const DUTY = 'archive';
const REST_MS = 250;
/** Twins come one by one, and would otherwise each get a file. */
const INPUTS_EVERY_MS = 60_000;
const DUPLICATES_WAIT_MAX_MS = 600_000;

/** Archives on one of the nodes. Nothing waits for it, so a store that is away delays nothing else. */
export function startArchiver({ core, coordinator }: Engine, options: ArchiverOptions): Archiver {
  coordinator.offer(DUTY, (term) => keepArchiving(core, options, term));
  return {
    async finish(deadline) {
      await coordinator.withdraw(DUTY, deadline);
      const storage = { ledger: core.ledger, archive: options.archive, signal: deadline };
      try {
        if (core.role !== 'service' && (await isLeftToService(core))) return;
        await catchUp(storage, { pruneByMs: core.clock.nowMs() - options.pruneAfterMs });
      } catch (error) {
        warn(core, storage, deadline.aborted ? new Error('there was no time left') : error);
      }
    },
  };
}

async function keepArchiving(core: Core, { archive, pruneAfterMs }: ArchiverOptions, term: Term): Promise<void> {
  const { ledger, clock, log, random } = core;
  const storage = { ledger, archive, signal: term.halted, giveWay: () => core.rightOfWay.yield() };
  const news = new Alarm(clock);
  const stopListening = ledger.listen('outbox', () => news.ring());
  let inputsAtMs = clock.nowMs() + INPUTS_EVERY_MS;
  for (let failures = 0; !term.stopping.aborted; ) {
    const nowMs = clock.nowMs();
    const skipsInputs = nowMs < inputsAtMs;
    if (!skipsInputs) inputsAtMs = nowMs + INPUTS_EVERY_MS;
    try {
      const round = { pruneByMs: nowMs - pruneAfterMs, patientSinceMs: nowMs - DUPLICATES_WAIT_MAX_MS, skipsInputs };
      const written = await catchUp(storage, round);
      if (written.files > 0) log.info(written, 'Sessions are archived');
      failures = 0;
    } catch (error) {
      failures += 1;
      // A command says it once, at its end.
      if (!term.halted.aborted && core.role === 'service') warn(core, storage, error);
    }
    const restMs = failures === 0 ? REST_MS : backoffMs(failures, 1000, 60_000, random);
    await new Alarm(clock).wait(term.stopping, clock.nowMs() + restMs);
    if (failures === 0) await news.wait(term.stopping, inputsAtMs);
  }
  stopListening();
}

async function isLeftToService({ ledger, clock }: Core): Promise<boolean> {
  return (await readNodes(ledger)).some(
    (node) => node.steady && node.duties.includes(DUTY) && node.expiresAtMs > clock.nowMs(),
  );
}

function warn({ log }: Core, { archive }: Storage, error: unknown): void {
  const about = { archive: archive.location, cause: (error as Error).message };
  log.warn(about, 'The archive is behind; the ledger keeps everything until it can be written');
}
