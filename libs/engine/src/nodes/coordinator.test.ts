import { once } from 'node:events';
import { assertLease, LeaseLost, readLeases, readNodes } from '@ksef-pipeline/ledger/leases';
import type { Ledger } from '@ksef-pipeline/ledger/ledger';
import { openSqliteLedger } from '@ksef-pipeline/ledger/sqlite';
import { pino } from 'pino';
import { expect, test } from 'vitest';
import { VirtualClock } from '../../../../test/simulation/virtual-clock.ts';
import { DEFAULT_SETTINGS } from '../setup.ts';
import { Coordinator, type Duty, type Term } from './coordinator.ts';

const SELLERS = Array.from({ length: 12 }, (_, index) => `send:${index}`);
const untilStopped: Duty = ({ stopping }) => once(stopping, 'abort').then(() => {});

/** Nodes on one ledger which, like PostgreSQL, cannot tell that a process has died. */
class Cluster {
  readonly clock = new VirtualClock('2027-01-05T08:00:00Z');
  readonly working = new Set<{ node: string; term: Term }>();
  /** Duties that began while another node was still at them. */
  readonly overlaps: string[] = [];
  ledger!: Ledger;

  async join(name: string, { duties = SELLERS, duty = untilStopped, role = 'service' } = {}) {
    const { clock } = this;
    const node = { frozenUntilMs: 0, isCutOff: false };
    const write: Ledger['write'] = async (work) => {
      if (node.frozenUntilMs > clock.nowMs()) await clock.sleep(node.frozenUntilMs - clock.nowMs());
      if (node.isCutOff) throw new Error('The database is away');
      return clock.alone(() => this.ledger.write(work));
    };
    const random = () => name.charCodeAt(0) / 256;
    const ledger = { ...this.ledger, presence: undefined, write };
    const core = { clock, random, ledger, role, log: pino({ level: 'silent' }), settings: DEFAULT_SETTINGS };
    const coordinator = new Coordinator(core, async () => {});
    for (const offered of duties) coordinator.offer(offered, (term) => this.#watched(name, duty, term));
    await coordinator.start();
    return Object.assign(node, { coordinator });
  }

  termsOf(node: string) {
    return [...this.working].filter((work) => work.node === node).map(({ term }) => term);
  }

  async sharesAfter(ms: number, ...nodes: string[]) {
    await this.clock.sleep(ms);
    return nodes.map((node) => this.termsOf(node).length);
  }

  async #watched(node: string, duty: Duty, term: Term) {
    if ([...this.working].some((work) => work.term.lease.name === term.lease.name)) this.overlaps.push(term.lease.name);
    const work = { node, term };
    this.working.add(work);
    await duty(term).finally(() => this.working.delete(work));
  }
}

function story(title: string, tell: (cluster: Cluster) => Promise<void>) {
  test(title, async () => {
    const cluster = new Cluster();
    const { clock } = cluster;
    cluster.ledger = await openSqliteLedger({ path: ':memory:', environment: 'test', clock, watchEveryMs: 3_600_000 });
    await clock.run(tell(cluster)).finally(cluster.ledger.close);
  });
}

story('spreads duties as nodes join and leave, with no wait and no overlap', async (cluster) => {
  const a = await cluster.join('a');
  expect(await cluster.sharesAfter(10, 'a')).toEqual([12]);
  await cluster.join('b');
  await cluster.join('c');
  expect(await cluster.sharesAfter(10, 'a', 'b', 'c')).toEqual([4, 4, 4]);
  await a.coordinator.close();
  expect(await cluster.sharesAfter(10, 'a', 'b', 'c')).toEqual([0, 6, 6]);
  expect(await readNodes(cluster.ledger)).toHaveLength(2);
  expect(cluster.overlaps).toEqual([]);
});

story('moves nothing while all is well', async (cluster) => {
  await cluster.join('a');
  await cluster.join('b');
  await cluster.clock.sleep(10);
  const leases = await readLeases(cluster.ledger);
  await cluster.clock.sleep(120_000);
  expect(await readLeases(cluster.ledger)).toEqual(leases);
});

story("moves a silent node's duties within 15 seconds, and fences it out when it wakes", async (cluster) => {
  const a = await cluster.join('a');
  await cluster.clock.sleep(2499);
  await cluster.join('b');
  await cluster.clock.sleep(10);
  const terms = cluster.termsOf('a');
  a.frozenUntilMs = cluster.clock.nowMs() + 20_000;
  expect(await cluster.sharesAfter(7000, 'b')).toEqual([6]);
  expect(await cluster.sharesAfter(7900, 'b')).toEqual([12]);
  for (const { lease } of terms) {
    await expect(cluster.clock.alone(() => cluster.ledger.write((tx) => assertLease(tx, lease)))).rejects.toThrow(
      LeaseLost,
    );
  }
  expect(await cluster.sharesAfter(5200, 'a', 'b')).toEqual([6, 6]);
  expect(terms.map(({ halted }) => halted.reason)).toEqual(Array(6).fill(expect.any(LeaseLost)));
});

story('comes back to an even spread after the database was away for all', async (cluster) => {
  const nodes = [await cluster.join('a'), await cluster.join('b'), await cluster.join('c')];
  for (const node of nodes) node.isCutOff = true;
  await cluster.clock.sleep(60_000);
  for (const node of nodes) node.isCutOff = false;
  expect(await cluster.sharesAfter(5000, 'a', 'b', 'c')).toEqual([4, 4, 4]);
  for (const { term } of cluster.working) {
    await cluster.clock.alone(() => cluster.ledger.write((tx) => assertLease(tx, term.lease)));
  }
});

story('lets a duty finish before it is handed over, but not for ever', async (cluster) => {
  const duties = ['send:1'];
  await cluster.join('command', {
    duties,
    role: 'command',
    duty: ({ halted }) => once(halted, 'abort').then(() => {}),
  });
  await cluster.join('service', { duties });
  expect(await cluster.sharesAfter(29_000, 'command', 'service')).toEqual([1, 0]);
  expect(cluster.termsOf('command')[0].stopping.aborted).toBe(true);
  expect(await cluster.sharesAfter(1100, 'command', 'service')).toEqual([0, 1]);
});

story('runs a failed duty again, ever more slowly', async (cluster) => {
  const startsMs: number[] = [];
  const duty: Duty = async (term) => {
    if (startsMs.push(cluster.clock.nowMs()) <= 3) throw new Error('Not yet');
    await untilStopped(term);
  };
  await cluster.join('a', { duties: ['upkeep'], duty });
  expect(await cluster.sharesAfter(10_000, 'a')).toEqual([1]);
  const [first, second, third] = startsMs.slice(1).map((atMs, index) => atMs - startsMs[index]);
  expect([first > 0, second > first, third > second]).toEqual([true, true, true]);
});

story('frees a withdrawn duty for another node', async (cluster) => {
  const a = await cluster.join('a', { duties: ['outbox:kafka'] });
  await cluster.join('b', { duties: ['outbox:kafka'], role: 'command' });
  await a.coordinator.withdraw('outbox:kafka', new AbortController().signal);
  expect(await cluster.sharesAfter(10, 'a', 'b')).toEqual([0, 1]);
});
