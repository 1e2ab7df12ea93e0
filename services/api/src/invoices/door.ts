import type { Accounts } from '@ksef-pipeline/engine/accounts/account';
import { sharedCalls } from '@ksef-pipeline/engine/accounts/shared-calls';
import type { Engine } from '@ksef-pipeline/engine/engine';
import { dailyRefusal, readUsedToday } from '@ksef-pipeline/engine/quota/daily-limit';
import { unavailable } from '../errors.ts';
import { refusalError } from './answers.ts';

const STORAGE_CHECK_EVERY_MS = 1000;

/** What stops a request whole, before any of it is recorded. Each check throws the answer. */
export class Door {
  readonly #engine: Engine;
  readonly #dailyLimit: number | undefined;
  readonly #draining: AbortSignal;
  readonly #usedToday: (request: null) => Promise<number | undefined>;
  #storage = { atMs: Number.NEGATIVE_INFINITY, shortage: Promise.resolve<string | undefined>(undefined) };

  constructor(engine: Engine, accounts: Accounts, draining: AbortSignal) {
    const { ledger, clock } = engine.core;
    this.#engine = engine;
    this.#dailyLimit = accounts.dailyLimit;
    this.#draining = draining;
    this.#usedToday = sharedCalls(async (requests: null[]) => {
      const used = await readUsedToday(ledger, clock.nowMs()).catch(() => undefined);
      return requests.map(() => used);
    });
  }

  async checkOpen(): Promise<void> {
    const nowMs = this.#engine.core.clock.nowMs();
    if (Math.abs(nowMs - this.#storage.atMs) >= STORAGE_CHECK_EVERY_MS) {
      this.#storage = { atMs: nowMs, shortage: this.#engine.storageShortage() };
    }
    const shortage = await this.#storage.shortage;
    if (shortage) throw unavailable(`${shortage}, so no invoice is taken until there is more.`);
    if (this.#draining.aborted) throw unavailable('This node is shutting down. Try again.');
  }

  async checkDailyLimit(): Promise<void> {
    if (this.#dailyLimit === undefined) return;
    const used = await this.#usedToday(null);
    const nowMs = this.#engine.core.clock.nowMs();
    const refusal = dailyRefusal(this.#dailyLimit, used, nowMs);
    if (refusal) throw refusalError(refusal.error, nowMs);
  }
}
