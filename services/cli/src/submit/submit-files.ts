import type { Engine } from '@ksef-pipeline/engine/engine';
import { DEFAULT_ACCOUNT } from '@ksef-pipeline/engine/intake/input';
import type { Outcome } from '@ksef-pipeline/engine/outcome/outcome';
import { childController, untilAborted } from '@ksef-pipeline/engine/timing/signals';
import { count } from '@ksef-pipeline/engine/words';
import { CommandError } from '../failure.ts';
import type { Chunk } from '../inputs/chunks.ts';
import { forEachInOrder } from '../inputs/in-order.ts';
import { isInput, type Unread } from '../inputs/read-files.ts';
import { type Progress, withProgress } from '../report/progress.ts';
import { type ReceiptChunk, ReceiptQueue } from './receipts.ts';

/** A file that gave no input has no id and no hash. */
export type InputOutcome = Omit<Outcome, 'id' | 'hash'> & { id: string | null; hash: string | null };

export interface Submission {
  engine: Engine;
  chunks: AsyncIterable<Chunk>;
  /** Once it aborts nothing more is sent, and each recorded input gets its outcome so far. */
  interrupt: AbortSignal;
  /** After this long, each input gets its outcome so far. */
  timeoutMs?: number;
  /** Is given every input's outcome, in input order. */
  report(outcomes: InputOutcome[]): Promise<void>;
}

/** Someone who has stopped waiting wants the prompt back; whatever is cut short resumes at the next run. */
export const HURRIED_DRAIN_MS = 1000;

interface Tally {
  inputs: number;
  share: number | undefined;
}

/** Records the inputs, has them sent without waiting for the batch window, and follows each to its outcome. */
export async function submitFiles(submission: Submission): Promise<void> {
  const { engine, chunks, interrupt, timeoutMs, report } = submission;
  const waiting = childController(interrupt);
  if (timeoutMs !== undefined) setTimeout(() => waiting.abort(), timeoutMs).unref();
  const queue = new ReceiptQueue();
  const recorded: Tally = { inputs: 0, share: 0 };
  const finished: Tally = { inputs: 0, share: 0 };

  async function recordAll(): Promise<void> {
    await forEachInOrder(
      chunks,
      engine.core.tasks.width,
      (chunk) => record(engine, chunk),
      (chunk) => {
        queue.push(chunk);
        advance(recorded, chunk);
      },
    );
    queue.end();
    // Not sooner, so that each batch fills before the next one starts.
    if (!interrupt.aborted) await engine.sendNow();
  }

  async function followAll(): Promise<void> {
    for await (const chunk of queue) {
      await report(await outcomesOf(engine, chunk, waiting.signal));
      advance(finished, chunk);
    }
  }

  const work = withProgress(
    () => progress(recorded, finished),
    () => Promise.all([recordAll(), followAll()]),
  );
  await untilAborted(work, interrupt);
  await Promise.all([work, interrupt.aborted && engine.stop(AbortSignal.timeout(HURRIED_DRAIN_MS))]);
}

async function record(engine: Engine, { items, share }: Chunk): Promise<ReceiptChunk> {
  const shortage = await engine.storageShortage();
  if (shortage) throw new CommandError(`${shortage}. Make room, and run the same command again to go on.`);
  const ids = (await engine.record(items.filter(isInput), { account: DEFAULT_ACCOUNT, channel: 'file' })).values();
  return { receipts: items.map((item) => (isInput(item) ? [ids.next().value as string, item.source] : item)), share };
}

async function outcomesOf(engine: Engine, { receipts }: ReceiptChunk, signal: AbortSignal): Promise<InputOutcome[]> {
  const ids = receipts.filter((receipt) => Array.isArray(receipt)).map(([id]) => id);
  const outcomes = (await engine.waitFor(ids, signal)).values();
  // An input that repeats an earlier one has that one's outcome, under its own source.
  return receipts.map((receipt) =>
    Array.isArray(receipt) ? { ...(outcomes.next().value as Outcome), source: receipt[1] } : unreadOutcome(receipt),
  );
}

function unreadOutcome({ source, error }: Unread): InputOutcome {
  return {
    id: null,
    client_ref: null,
    source,
    status: 'invalid',
    seller_nip: null,
    invoice_number: null,
    hash: null,
    ksef_number: null,
    accepted_at: null,
    lane: null,
    invoicing_mode: null,
    session_reference: null,
    verification_url: null,
    certificate_url: null,
    deadline: null,
    error,
  };
}

function advance(tally: Tally, { receipts, share }: ReceiptChunk): void {
  tally.inputs += receipts.length;
  tally.share = share;
}

function progress(recorded: Tally, finished: Tally): Progress {
  return {
    share: recorded.share === undefined ? undefined : (recorded.share + (finished.share ?? 0)) / 2,
    text: `${count(recorded.inputs)} recorded, ${count(finished.inputs)} done`,
  };
}
