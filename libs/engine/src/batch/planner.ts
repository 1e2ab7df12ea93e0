import { summarizeQueues } from '@ksef-pipeline/ledger/invoices/queue';
import { describeQueue, ONLINE_QUEUE } from '../send/queues.ts';
import type { Sender } from '../send/sender.ts';
import { type Alarm, NEVER } from '../timing/alarm.ts';
import { backoffMs } from '../timing/backoff.ts';
import { type Handover, handOver, openBatch, packBatch } from './deliver.ts';
import { seal } from './seal.ts';
import { type Plan, planSeal } from './seal-policy.ts';

/** KSeF's own ceiling may be raised; a larger batch would keep the ledger busy for too long at a time. */
const INVOICES_MAX = 20_000;
const UPLOADING_MAX = 3;
const PIECE_WAIT_MAX_MS = 600_000;
/** A longer wait for the budget is cut short, since KSeF may raise the limit meanwhile. */
const LOOK_AGAIN_MS = 60_000;

/** Seals a batch whenever the policy and the budget allow. One is packed and opened at a time, and several fly. */
export async function planBatches(sender: Sender): Promise<void> {
  await new Planner(sender).run();
}

class Planner {
  readonly #sender: Sender;
  readonly #alarm: Alarm;
  /** With nothing queued any arrival matters; otherwise only one that may fill a batch. */
  #wakeAtCount = 0;
  #uploading = 0;
  #lastQueue: string | undefined;
  /** Batches in a row that did not reach KSeF whole. */
  #setbacks = { count: 0, untilMs: 0 };
  #pieces = { failures: 0, atMs: 0 };

  constructor(sender: Sender) {
    this.#sender = sender;
    this.#alarm = sender.alarm((state) => state.queued >= this.#wakeAtCount);
  }

  async run(): Promise<void> {
    const { stopping } = this.#sender;
    while (!stopping.aborted) {
      this.#wakeAtCount = 0;
      const plan = await this.#plan();
      if ('atMs' in plan) await this.#alarm.wait(stopping, plan.atMs);
      else await this.#send(plan);
    }
  }

  async #plan(): Promise<Plan> {
    const { access, budget, core, state, stopping, turns } = this.#sender;
    if (state().paused || !access.isAvailable || this.#uploading >= UPLOADING_MAX) return this.#rest(NEVER);
    if (core.clock.nowMs() < this.#setbacks.untilMs) return this.#rest(this.#setbacks.untilMs);
    if (state().queued === 0) return { atMs: NEVER };
    // The limits say when a batch is full. Reading them also shows wrong credentials before any window has passed.
    if (access.areLimitsDue) await turns.waking(() => (stopping.aborted ? undefined : access.refreshLimits()));
    if (!access.maySend) return this.#rest(access.limits.dueAtMs);
    const plan = await this.#consultPolicy();
    if ('atMs' in plan) return plan;
    // Sealing waits for the open's turn, so that all who arrive meanwhile can board.
    const waitMs = await budget.waitMs('batchSession');
    return waitMs > 0 ? this.#rest(core.clock.nowMs() + Math.min(waitMs, LOOK_AGAIN_MS)) : plan;
  }

  #rest(atMs: number): Plan {
    this.#wakeAtCount = NEVER;
    return { atMs };
  }

  async #consultPolicy(): Promise<Plan> {
    const { context, core, state } = this.#sender;
    const invoicesMax = this.#invoicesMax();
    const summaries = await summarizeQueues(core.ledger, context, invoicesMax);
    const queues = summaries.filter((queue) => queue.name !== ONLINE_QUEUE);
    const windowMs = core.role === 'command' ? NEVER : core.settings.batchWindowMs;
    const policy = {
      invoicesMax,
      windowMs,
      flushThrough: state().flush_through,
      piecesAtMs: this.#pieces.atMs,
      lastQueue: this.#lastQueue,
    };
    const hasClock = queues.some((queue) => queue.name === describeQueue(queue.name).form);
    this.#wakeAtCount = hasClock ? invoicesMax : 0;
    return planSeal(queues, core.clock.nowMs(), policy);
  }

  #invoicesMax(): number {
    return Math.max(1, Math.min(this.#sender.limits().batch.invoicesMax, INVOICES_MAX));
  }

  async #send({ queue, reason }: Extract<Plan, { queue: string }>): Promise<void> {
    const sender = this.#sender;
    this.#lastQueue = queue;
    const { form, offline, isPiece } = describeQueue(queue);
    const batch = { context: sender.context, form, offline: offline ? 1 : 0, queue, seal_reason: reason } as const;
    const packed = await sender.turns.packing(async () => {
      const sealed = await seal(sender, batch, this.#invoicesMax());
      return sealed && packBatch(sender, sealed.session, sealed.members);
    });
    if (!packed) return;
    const opened = 'setback' in packed ? packed : await openBatch(sender, packed);
    if ('setback' in opened) return this.#noteHandover(opened);

    this.#uploading += 1;
    if (isPiece) this.#pieces.atMs = sender.core.clock.nowMs() + PIECE_WAIT_MAX_MS;
    const uploaded = handOver(sender, opened).then(async (handover) => {
      this.#uploading -= 1;
      await this.#noteHandover(handover);
      if ('succeeded' in handover)
        sender.following.start(handover.succeeded.then((ok) => isPiece && this.#notePiece(ok)));
      else if (isPiece) this.#notePiece(false);
    });
    sender.sending.start(uploaded);
  }

  async #noteHandover(handover: Handover): Promise<void> {
    const { access, core } = this.#sender;
    const setback = 'setback' in handover ? handover.setback : undefined;
    this.#alarm.ring();
    if (!setback) this.#setbacks = { count: 0, untilMs: 0 };
    else if ('resumeAtMs' in setback)
      this.#setbacks.untilMs = Math.min(setback.resumeAtMs, core.clock.nowMs() + LOOK_AGAIN_MS);
    else {
      const count = this.#setbacks.count + 1;
      this.#setbacks = { count, untilMs: core.clock.nowMs() + backoffMs(count, 500, 300_000, core.random) };
      const error = { code: 'sending_failed', message: setback.message, details: null };
      if (count >= setback.holdAfter) await access.hold(error);
    }
  }

  /** Pieces go one at a time: soon after one that succeeded, and ever more slowly while they fail. */
  #notePiece(succeeded: boolean): void {
    const { clock, random } = this.#sender.core;
    const failures = succeeded ? 0 : this.#pieces.failures + 1;
    this.#pieces = {
      failures,
      atMs: clock.nowMs() + (succeeded ? 0 : backoffMs(failures, 2000, PIECE_WAIT_MAX_MS, random)),
    };
    this.#alarm.ring();
  }
}
