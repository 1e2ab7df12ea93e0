import { randomUUID } from 'node:crypto';
import { putRows } from '@ksef-pipeline/ledger/accounts/expiring';
import { readOthersDemand } from '@ksef-pipeline/ledger/accounts/keys';
import { groupBy } from '@ksef-pipeline/ledger/bulk';
import type { Core } from '../setup.ts';

export interface RateVerdict {
  isAllowed: boolean;
  remaining: number;
}

const WINDOW_MS = 1000;
const DEMAND_COUNTS_FOR_MS = 2500;

/**
 * Requests a second, per key. Each node counts in memory, and once a second while it has requests it swaps its counts
 * with the other nodes through the ledger. It allows what the others leave unused, and never less than an equal share.
 */
export class RequestRate {
  readonly #core: Core;
  readonly #node = randomUUID();
  #startMs = Number.NEGATIVE_INFINITY;
  #requests = new Map<string, number>();
  /** By key, each other node's requests. Undefined while the ledger fails. */
  #elsewhere: Map<string, { requests: number }[]> | undefined = new Map();
  #isSwapping = false;

  constructor(core: Core) {
    this.#core = core;
  }

  /** Undefined when the counter cannot be read: the request goes ahead uncounted. */
  take(keyId: string, limit: number): RateVerdict | undefined {
    const nowMs = this.#core.clock.nowMs();
    if (Math.abs(nowMs - this.#startMs) >= WINDOW_MS) this.#startWindow(nowMs);
    const requests = (this.#requests.get(keyId) ?? 0) + 1;
    this.#requests.set(keyId, requests);
    if (!this.#elsewhere) return undefined;
    const others = this.#elsewhere.get(keyId) ?? [];
    const unused = others.reduce((left, other) => left - other.requests, limit);
    const share = Math.max(unused, Math.floor(limit / (others.length + 1)), 1);
    return { isAllowed: requests <= share, remaining: Math.max(0, share - requests) };
  }

  #startWindow(nowMs: number): void {
    const isRecent = nowMs - this.#startMs < DEMAND_COUNTS_FOR_MS;
    if (!isRecent) this.#elsewhere?.clear();
    if (!this.#isSwapping) void this.#swap(isRecent ? [...this.#requests] : []);
    this.#startMs = nowMs;
    this.#requests = new Map();
  }

  async #swap(counts: [string, number][]): Promise<void> {
    const node = this.#node;
    this.#isSwapping = true;
    try {
      const others = await this.#core.ledger.write(async (tx) => {
        const expires_at_ms = tx.nowMs + DEMAND_COUNTS_FOR_MS;
        const rows = counts.map(([key_id, requests]) => ({ id: node + key_id, node, key_id, requests, expires_at_ms }));
        await putRows(tx, 'key_demand', rows);
        return readOthersDemand(tx, node);
      });
      this.#elsewhere = groupBy(others, (row) => row.key_id);
    } catch (error) {
      if (this.#elsewhere) this.#core.log.warn({ err: error }, 'Request rates cannot be counted, and are not limited');
      this.#elsewhere = undefined;
    }
    this.#isSwapping = false;
  }
}
