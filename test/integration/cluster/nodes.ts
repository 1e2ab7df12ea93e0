import { readLeases, readNodes } from '@ksef-pipeline/ledger/leases';
import type { Ledger } from '@ksef-pipeline/ledger/ledger';
import { expect } from 'vitest';
import { type Env, type Running, startServe } from '../../e2e/harness.ts';

/** The `serve` processes on one ledger, by the ids that they have in it. */
export class Nodes {
  readonly running = new Map<string, Running>();
  readonly started: Running[] = [];
  readonly #ledger: Ledger;
  readonly #env: () => Env;

  constructor(ledger: Ledger, env: () => Env) {
    this.#ledger = ledger;
    this.#env = env;
  }

  /** One at a time, so that the new id is known to be this process's. */
  async start(): Promise<void> {
    const before = new Set([...this.running.keys(), ...(await readNodes(this.#ledger)).map(({ id }) => id)]);
    const node = await startServe({ env: this.#env() });
    this.started.push(node);
    const added = (await readNodes(this.#ledger)).filter(({ id }) => !before.has(id));
    expect(added).toHaveLength(1);
    this.running.set(added[0].id, node);
  }

  /** The node that sends for each context. */
  async senders(): Promise<Map<string, string | null>> {
    const leases = (await readLeases(this.#ledger)).filter(({ name }) => name.startsWith('send:'));
    return new Map(leases.map(({ name, holder }) => [name.slice('send:'.length), holder]));
  }

  /** How many contexts each running node sends for, fewest first. */
  async shares(): Promise<number[]> {
    const holders = [...(await this.senders()).values()];
    return [...this.running.keys()].map((id) => holders.filter((holder) => holder === id).length).sort((a, b) => a - b);
  }

  /** Signals the node, and gives the time until every context has a sender among the others. */
  async silence(id: string, signal: 'SIGKILL' | 'SIGSTOP' | 'SIGTERM'): Promise<number> {
    const startMs = performance.now();
    this.running.get(id)?.child.kill(signal);
    if (signal !== 'SIGSTOP') this.running.delete(id);
    const orphans = async () => [...(await this.senders())].filter(([, holder]) => holder === id || holder === null);
    await expect.poll(orphans).toEqual([]);
    return Math.round(performance.now() - startMs);
  }
}
