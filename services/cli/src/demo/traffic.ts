import { hash } from 'node:crypto';
import { DEFAULT_ACCOUNT, type Input } from '@ksef-pipeline/engine/intake/input';
import { faultyInvoice, type SampleFault, sampleInvoice, sampleNip } from '@ksef-pipeline/invoice/samples';
import { addDays, warsawDate } from '@ksef-pipeline/invoice/warsaw-time';
import type { Simulator } from '@ksef-pipeline/simulator/simulator';
import type { Runtime } from '../runtime.ts';

/** `perSecond` is a mean. Urgent invoices stay within the 180 an hour that KSeF takes online. */
export const DEMO_SELLERS = [
  { prefix: 'FV', perSecond: 3.5, urgentEvery: 30, startsAt: 0 },
  { prefix: 'SKL', perSecond: 2, urgentEvery: 45, startsAt: 12 },
  { prefix: 'HURT', perSecond: 1.2, urgentEvery: 150, startsAt: 25 },
  { prefix: 'ABO', perSecond: 0.8, urgentEvery: 0, startsAt: 37 },
  { prefix: 'KASA', perSecond: 0.1, urgentEvery: 60, startsAt: 50 },
].map((seller, index) => ({ ...seller, nip: sampleNip(index + 1) }));

type DemoSeller = (typeof DEMO_SELLERS)[number];

interface Oddity {
  fault?: SampleFault | undefined;
  urgent?: boolean;
  offline?: boolean;
  daysOld?: number;
}

/** The simulator keeps every invoice in memory. */
export const TRAFFIC_INVOICES_MAX = 100_000;
const TICK_MS = 1000;
const FAULTY_EVERY = 2500;
const OFFLINE_EVERY_TICKS = 420;
const OPENING_INVOICES = 8;
const REJECTED_ONCE = 3;

/** Made-up invoices of a few sellers, arriving in real time. */
export class Traffic {
  readonly #runtime: Runtime;
  readonly #simulator: Simulator;
  #made = 0;

  constructor(runtime: Runtime, simulator: Simulator) {
    this.#runtime = runtime;
    this.#simulator = simulator;
  }

  /** Something for every page, at once: accepted invoices, two that need mending, and three that a replay will cure. */
  async open(): Promise<void> {
    const [first, second] = DEMO_SELLERS as [DemoSeller, DemoSeller];
    const good = DEMO_SELLERS.flatMap((seller) => this.#inputs(seller, OPENING_INVOICES));
    const late = this.#inputs(second, REJECTED_ONCE, { daysOld: 1 });
    const hashes = late.map(({ value }) => hash('sha256', value, 'base64'));
    this.#simulator.setFault('invoice_rejected', { hashes, count: REJECTED_ONCE });
    await this.#record([...good, ...late, ...this.#inputs(first, 2, { fault: 'schema' })]);
    await this.#runtime.engine.sendNow();
  }

  /** Until the signal aborts, or `TRAFFIC_INVOICES_MAX` have been made. */
  async run(signal: AbortSignal): Promise<void> {
    this.#simulator.setFault('close_reply_lost', { probability: 0.05 });
    for (let tick = 0; !signal.aborted && this.#made < TRAFFIC_INVOICES_MAX; tick++) {
      const next = this.#runtime.clock.sleep(TICK_MS, signal).catch(() => {});
      await this.#record(DEMO_SELLERS.flatMap((seller) => this.#arrivals(seller, tick - seller.startsAt)));
      await next;
    }
  }

  #arrivals(seller: DemoSeller, tick: number): Input[] {
    if (tick < 0) return [];
    const swell = 1 + 0.45 * Math.sin(tick / 40 + seller.startsAt) + 0.2 * Math.sin(tick / 11);
    const count = Math.floor(seller.perSecond * swell * (0.5 + Math.random()) + Math.random());
    const inputs = this.#inputs(seller, count);
    if (tick % seller.urgentEvery === 1) inputs.push(...this.#inputs(seller, 1, { urgent: true }));
    if (seller.prefix === 'KASA' && tick % OFFLINE_EVERY_TICKS === 0) {
      inputs.push(...this.#inputs(seller, 6, { offline: true }));
    }
    return inputs;
  }

  #inputs({ nip, prefix }: DemoSeller, count: number, oddity: Oddity = {}): Input[] {
    const { fault, urgent = false, offline = false, daysOld = 0 } = oddity;
    const issueDate = addDays(warsawDate(Date.now()), -daysOld);
    return Array.from({ length: count }, () => {
      const seed = ++this.#made;
      const number = `${prefix}/${issueDate.slice(0, 4)}/${String(seed).padStart(5, '0')}`;
      const options = { seed, sellerNip: nip, number, issueDate };
      const xml = fault || seed % FAULTY_EVERY === 0 ? faultyInvoice({ ...options, fault }) : sampleInvoice(options);
      const headers = { 'ksef-client-ref': `order-${seed}`, 'ksef-urgent': `${urgent}`, 'ksef-offline': `${offline}` };
      return { value: Buffer.from(xml), format: 'xml', headers, source: `${seed}.xml` };
    });
  }

  async #record(inputs: Input[]): Promise<void> {
    if (inputs.length > 0) await this.#runtime.engine.record(inputs, { account: DEFAULT_ACCOUNT, channel: 'file' });
  }
}
