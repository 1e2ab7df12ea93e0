import { setTimeout } from 'node:timers/promises';
import type { Input, IntakeOptions } from '@ksef-pipeline/engine/intake/input';
import type { Outcome } from '@ksef-pipeline/engine/outcome/outcome';
import type { Announcement, Notice, Pipeline } from '@ksef-pipeline/engine/pipeline';

const RETRY_MS = 100;

/** Stands in for the engine where a test must make it fail or stall. A value that starts with "bad" is invalid. */
export class MemoryPipeline implements Pick<Pipeline, 'record' | 'subscribe' | 'refusedInputs' | 'storageShortage'> {
  readonly recorded: (Input & IntakeOptions)[] = [];
  readonly deliveryErrors: string[] = [];
  readonly #outbox: Announcement[] = [];
  beforeRecord = async (_inputs: Input[]): Promise<void> => {};
  shortage: string | undefined;

  values(): string[] {
    return this.recorded.map(({ value }) => Buffer.from(value).toString());
  }

  async record(inputs: Input[], options: IntakeOptions): Promise<string[]> {
    await this.beforeRecord(inputs);
    const notices = inputs.map((input): Notice => {
      const id = String(this.recorded.push({ ...input, ...options }) - 1);
      const isBad = input.oversizeBytes !== undefined || Buffer.from(input.value.subarray(0, 3)).toString() === 'bad';
      const error = isBad ? { code: 'bad_event', message: 'Zły rekord.', details: null } : null;
      const outcome = { id, source: input.source, status: isBad ? 'invalid' : 'accepted', error } as Outcome;
      return { outcome, ...options, key: input.key ?? null };
    });
    this.#outbox.push({ id: this.#outbox.length, type: 'outcomes', notices });
    return notices.map(({ outcome }) => outcome.id);
  }

  announce(name: string, account: string | null, data: unknown[]): void {
    this.#outbox.push({ id: this.#outbox.length, type: 'event', name, account, atMs: 0, data });
  }

  async subscribe(_name: string, deliver: (announcements: Announcement[]) => Promise<void>) {
    let place = this.#outbox.length;
    let isStopped = false;
    const deliverDue = async () => {
      const due = this.#outbox.slice(place);
      try {
        await deliver(due);
        place += due.length;
      } catch (error) {
        this.deliveryErrors.push((error as Error).message);
      }
    };
    const running = (async () => {
      for (; !isStopped; await setTimeout(RETRY_MS)) await deliverDue();
    })();
    return {
      async stop() {
        isStopped = true;
        await running;
      },
    };
  }

  async refusedInputs(ids: string[]) {
    const kept = ids.map((id) => [id, this.recorded[Number(id)]] as const).filter(([, input]) => !input.oversizeBytes);
    return new Map(kept.map(([id, { value, headers = {} }]) => [id, { value, headers }]));
  }

  async storageShortage() {
    return this.shortage;
  }
}
