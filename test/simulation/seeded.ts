import { isFinal } from '@ksef-pipeline/engine/outcome/outcome';
import { sampleNip } from '@ksef-pipeline/invoice/samples';
import { HOUR_MS } from '@ksef-pipeline/ksef/time-units';
import { audit } from './audit.ts';
import { drawFaults, inputDrawer, pick } from './draw.ts';
import type { Node } from './node.ts';
import { MINUTE_MS, type Rig, simulate } from './rig.ts';

/** Tighter than production's, so that short runs meet the edge of every window. */
const TIGHT_LIMITS = {
  batchSession: { perSecond: 2, perMinute: 4, perHour: 24 },
  invoiceSend: { perSecond: 2, perMinute: 5, perHour: 20 },
  sessionMisc: { perSecond: 2, perMinute: 15, perHour: 400 },
  sessionInvoiceList: { perSecond: 1, perMinute: 4, perHour: 100 },
};

/** Draws a workload, faults and crashes from the seed, stops the faults, and audits what is left. */
export function runSeed(seed: number) {
  const simulator = {
    sessionInvoicesMax: [5, 20, 100][seed % 3],
    listPageSizeMax: 10,
    upoPageSize: 15,
    batchMs: [0, 500, 20_000, 200_000][seed % 4],
    rateLimits: seed % 5 < 2 ? TIGHT_LIMITS : {},
  };
  return simulate({ seed, simulator, start: seed % 7 === 0 ? '2027-01-05T22:50:00Z' : undefined }, async (rig) => {
    const sellers = [1, 2, 3].slice(0, pick(rig, [1, 1, 2, 3])).map(sampleNip);
    const world = new World(rig, sellers);
    await world.start();
    const faults = drawFaults(rig).map(async ([name, settings]) => {
      await rig.clock.sleep(rig.random() < 0.7 ? 0 : rig.random() * 10 * MINUTE_MS);
      rig.simulator.setFault(name, settings);
    });
    const ids = await world.produce(pick(rig, [10, 40, 120]));
    await Promise.all([...faults, rig.clock.sleep(rig.random() * 20 * MINUTE_MS)]);
    rig.simulator.clearFaults();
    return world.finish(ids);
  });
}

/** One or two nodes that are killed and frozen at random steps, a producer that retries, and a consumer of outcomes. */
class World {
  readonly #rig: Rig;
  readonly #sellers: string[];
  readonly #nodes: Promise<Node>[] = [];
  readonly #heard = new Map<string, string>();
  readonly #counts = { kills: 0, freezes: 0, ledgerErrors: 0 };
  readonly #size: number;
  #mishapChance: number;
  #isRunning = false;

  constructor(rig: Rig, sellers: string[]) {
    this.#rig = rig;
    this.#sellers = sellers;
    this.#size = pick(rig, [1, 1, 1, 2]);
    this.#mishapChance = pick(rig, [0, 0.002, 0.01, 0.03]);
  }

  async start() {
    for (let place = 0; place < this.#size; place++) await this.#boot(place, 0);
    this.#isRunning = true;
  }

  /** As Kafka does: what was not acknowledged comes again, and now and then what was. */
  async produce(count: number) {
    const draw = inputDrawer(this.#rig, this.#sellers);
    const gapMaxMs = pick(this.#rig, [100, 10_000, 3 * MINUTE_MS]);
    const ids: string[] = [];
    const acknowledged = [];
    while (ids.length < count) {
      const isAgain = acknowledged.length > 0 && this.#rig.random() < 0.1;
      const inputs = isAgain
        ? pick(this.#rig, acknowledged)
        : Array.from({ length: pick(this.#rig, [1, 3, 25]) }, draw);
      let recorded: string[] | undefined;
      while (!recorded) {
        await this.#rig.clock.sleep(this.#rig.random() * gapMaxMs);
        recorded = await (await pick(this.#rig, this.#nodes)).record(inputs).catch(() => undefined);
      }
      ids.push(...recorded);
      acknowledged.push(inputs);
    }
    return ids;
  }

  async finish(ids: string[]) {
    const { clock, simulator } = this.#rig;
    this.#mishapChance = 0;
    const [node] = await Promise.all(this.#nodes);
    const isOver = async () => {
      const live = await node.ledger.db
        .selectFrom('sessions')
        .select('state')
        .where('ended_at_ms', 'is', null)
        .execute();
      return ids.every((id) => this.#heard.has(id)) && live.every(({ state }) => state === 'opened');
    };
    for (const endMs = clock.nowMs() + 12 * HOUR_MS; clock.nowMs() < endMs && !(await isOver()); ) {
      await clock.sleep(MINUTE_MS);
    }
    const outcomes = await node.engine.outcomes(ids);
    const stored = await node.ledger.db.selectFrom('invoices').select('status').where('twin_of', 'is', null).execute();
    const { invoices } = await node.engine.status();
    return {
      audit: {
        ...audit(outcomes, simulator),
        lost: ids.length - outcomes.length,
        unheard: outcomes.filter(
          (outcome) => this.#heard.get(outcome.id) !== JSON.stringify([outcome.status, outcome.ksef_number]),
        ),
        miscounted: Object.entries(invoices).filter(
          ([status, count]) => stored.filter((row) => row.status === status).length !== count,
        ),
        errors: this.#rig.nodes.flatMap((one) => one.errors).filter((line) => !line.includes('disk is full')),
      },
      counts: { ...this.#counts, inputs: ids.length, ...simulator.summary().faultsFired },
      trace: simulator.sessions().map((session) => `${session.reference} ${session.openedAtMs} ${session.code}`),
    };
  }

  #boot(place: number, afterMs: number) {
    const isShared = this.#size > 1;
    this.#nodes[place] = this.#rig.clock.sleep(afterMs).then(async () => {
      let isUp = false;
      const node = await this.#rig.start({
        contexts: this.#sellers,
        latencyMaxMs: pick(this.#rig, [5, 400, 2000]),
        settings: { batchWindowMs: MINUTE_MS, partBytes: 1500, ...(isShared && { leaseMs: 4 * MINUTE_MS }) },
        watchEveryMs: isShared ? 30_000 : undefined,
        onStep: (step, self) => isUp && this.#isRunning && this.#mishap(place, step, self, () => (isUp = false)),
      });
      await this.#subscribe(node);
      isUp = true;
      return node;
    });
    return this.#nodes[place];
  }

  #mishap(place: number, step: string, node: Pick<Node, 'kill' | 'freeze'>, onDeath: () => void) {
    const { random } = this.#rig;
    // The steps around a close or an online send are where a mistake would cost the most.
    const weight = /close$|online\/.*\/invoices$/.test(step) ? 5 : 1;
    if (random() >= this.#mishapChance * weight || this.#counts.kills >= 12) return;
    if (step === 'before write' && random() < 0.3) {
      this.#counts.ledgerErrors += 1;
      throw new Error('The disk is full');
    }
    // No program can keep a request in its window if it is suspended in the instant of handing it to the network.
    if (this.#size > 1 && random() < 0.5 && this.#counts.freezes < 4 && !/^before [A-Z]/.test(step)) {
      this.#counts.freezes += 1;
      return node.freeze(random() * 10 * MINUTE_MS);
    }
    this.#counts.kills += 1;
    onDeath();
    node.kill();
    this.#boot(place, 1 + pick(this.#rig, [0, 500, 2 * MINUTE_MS]) * random());
  }

  #subscribe(node: Node) {
    return node.engine.subscribe('consumer', async (announcements) => {
      if (node.dead.aborted || this.#rig.random() < this.#mishapChance) throw new Error('The broker is away');
      for (const { outcome } of announcements.flatMap((announcement) => announcement.notices ?? [])) {
        if (isFinal(outcome.status)) this.#heard.set(outcome.id, JSON.stringify([outcome.status, outcome.ksef_number]));
      }
    });
  }
}
