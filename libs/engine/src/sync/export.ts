import type {
  ExportContents,
  ExportPackage,
  ExportStatus,
  InvoiceQuery,
  StartedExport,
} from '@ksef-pipeline/ksef/downloads';
import pLimit, { type LimitFunction } from 'p-limit';
import type { Core } from '../setup.ts';
import { backoffMs, pollDelayMs } from '../timing/backoff.ts';
import { type Reader, ReadFailure, refusal } from './reader.ts';
import { assertProgress, nothingYet, type Stretch, stretchOf } from './stretch.ts';

const STATUS = { running: 100, ready: 200, pastHighWater: 420 };
const TOO_MANY_RUNNING = 21182;
const TRIES_MAX = 3;
const FIRST_POLL_MS = 500;
const POLL_MAX_MS = 60_000;
/** An open export holds its list in memory and its parts on disk, so few are open however many contexts there are. */
const OPEN_AT_ONCE = 2;

const turns = new WeakMap<Core, LimitFunction>();

/** Orders an export, waits for it, and lends its contents to `use`. A failed export is ordered again, twice at most. */
export async function readExport(
  reader: Reader,
  query: InvoiceQuery & { metadataOnly: boolean },
  use?: (contents: ExportContents, stretch: Stretch) => Promise<void>,
): Promise<Stretch> {
  const { core, signal } = reader;
  for (let tries = 1; ; tries++) {
    const started = await reader.ask('invoiceExport', (call) => reader.ksef.startExport(query, call));
    if (started.kind === 'refused') {
      if (started.code !== TOO_MANY_RUNNING || tries === TRIES_MAX) throw refusal('an export', started);
      await core.clock.sleep(POLL_MAX_MS, signal);
      continue;
    }
    const status = await awaitEnd(reader, started.value);
    if (status.code === STATUS.pastHighWater) return nothingYet(query);
    if (status.code === STATUS.ready && status.package) {
      const ready = status.package;
      const turn = turns.get(core) ?? pLimit(OPEN_AT_ONCE);
      turns.set(core, turn);
      return turn(async () => {
        const contents = await open(reader, started.value, ready);
        try {
          const stretch = stretchOf(query, { ...ready, invoices: contents.metadata });
          await use?.(contents, stretch);
          assertProgress(query, stretch);
          return stretch;
        } finally {
          await contents.dispose();
        }
      });
    }
    const failure = `Export ${started.value.reference} ended with ${status.code}: ${status.description}`;
    if (tries === TRIES_MAX) throw new ReadFailure(failure);
    core.log.warn({ context: reader.context }, `${failure}; ordering it again`);
    await core.clock.sleep(backoffMs(tries, 5000, POLL_MAX_MS, core.random), signal);
  }
}

async function awaitEnd(reader: Reader, { reference }: StartedExport): Promise<ExportStatus> {
  const { clock } = reader.core;
  const startedAtMs = clock.nowMs();
  for (let ageMs = 0; ageMs < reader.exportWaitMaxMs; ageMs = clock.nowMs() - startedAtMs) {
    await clock.sleep(Math.min(pollDelayMs(ageMs, FIRST_POLL_MS), POLL_MAX_MS), reader.signal);
    const status = await readStatus(reader, reference);
    if (status.code !== STATUS.running) return status;
  }
  throw new ReadFailure(`Export ${reference} was still running after ${reader.exportWaitMaxMs / 60_000} minutes`);
}

async function readStatus(reader: Reader, reference: string): Promise<ExportStatus> {
  const status = await reader.ask('invoiceExportStatus', (call) => reader.ksef.exportStatus(reference, call));
  if (status.kind === 'refused') throw refusal(`the status of export ${reference}`, status);
  return status.value;
}

async function open(reader: Reader, started: StartedExport, first: ExportPackage): Promise<ExportContents> {
  const { core, ksef, signal } = reader;
  for (let ready = first, tries = 1; ; tries++) {
    const read = await ksef.readExport(started, ready, { signal, spoolDir: core.settings.spoolDir });
    if (read.kind === 'done') return read.value;
    if (tries === TRIES_MAX) throw new ReadFailure('message' in read ? read.message : 'The export could not be read');
    await core.clock.sleep(backoffMs(tries, 2000, POLL_MAX_MS, core.random), signal);
    // The links may have lapsed, and each reading of the status gives new ones.
    ready = (await readStatus(reader, started.reference)).package ?? ready;
  }
}
