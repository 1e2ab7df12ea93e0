import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Input } from '@ksef-pipeline/engine/intake/input';
import { createInlineTasks } from '@ksef-pipeline/engine/tasks/inline';
import { seededDraw } from '@ksef-pipeline/invoice/sample-words';
import { type SampleOptions, sampleInvoice, sampleNip } from '@ksef-pipeline/invoice/samples';
import { warsawDate } from '@ksef-pipeline/invoice/warsaw-time';
import type { SimulatorOptions } from '@ksef-pipeline/simulator/options';
import { createSimulator } from '@ksef-pipeline/simulator/simulator';
import { type Node, type NodeOptions, startNode } from './node.ts';
import { VirtualClock } from './virtual-clock.ts';

export const SELLER = sampleNip(1);
export const MINUTE_MS = 60_000;

const tasks = createInlineTasks(fileURLToPath(new URL('../../dist/schemas', import.meta.url)));

export interface RigOptions {
  seed?: number;
  start?: string;
  simulator?: SimulatorOptions;
}

/** The real engine and ledger against the simulator, in virtual time. Nodes share one ledger file. */
export class Rig {
  readonly clock;
  readonly simulator;
  readonly random;
  readonly tasks = tasks;
  // Memory-backed where there is such a place: a thousand runs would otherwise mostly wait for the disk.
  readonly folder = mkdtempSync(join(existsSync('/dev/shm') ? '/dev/shm' : tmpdir(), 'ksef-rig-'));
  readonly nodes: Node[] = [];
  #invoices = 0;

  constructor({ seed = 1, start = '2027-01-05T08:00:00Z', simulator }: RigOptions) {
    const draw = seededDraw(seed);
    this.random = () => draw(2 ** 30) / 2 ** 30;
    this.clock = new VirtualClock(start);
    this.simulator = createSimulator({ clock: this.clock, seed, xsd: false, ...simulator });
  }

  async start(options: NodeOptions = {}) {
    const node = await startNode(this, { contexts: [SELLER], ...options });
    this.nodes.push(node);
    return node;
  }

  /** A valid invoice of today, with a number of its own unless one is given. */
  xml(options: Partial<SampleOptions> = {}) {
    const seed = ++this.#invoices;
    const issueDate = warsawDate(this.clock.nowMs());
    return sampleInvoice({ seed, sellerNip: SELLER, number: `FV/${seed}`, issueDate, lineCount: 1, ...options });
  }

  inputs(count: number, fields = {}, options: Partial<SampleOptions> = {}) {
    return Array.from({ length: count }, () => event({ xml: this.xml(options), ...fields }));
  }
}

export function event(fields: object, key?: string): Input {
  return { value: Buffer.from(JSON.stringify(fields)), format: 'json', source: null, key };
}

/** Runs the story to its end in virtual time, and cleans up after it. */
export async function simulate<T>(options: RigOptions, story: (rig: Rig) => Promise<T>) {
  const rig = new Rig(options);
  try {
    return await rig.clock.run(story(rig));
  } finally {
    await rig.clock.run(Promise.all(rig.nodes.map((node) => node.kill())));
    rmSync(rig.folder, { recursive: true, force: true });
  }
}
