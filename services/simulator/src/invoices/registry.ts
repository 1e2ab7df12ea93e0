import { hex, withChecksum } from '../identifiers.ts';
import type { Settings } from '../options.ts';
import type { SeededRandom } from '../seeded-random.ts';
import { compactDay } from '../time.ts';
import type { Timeline } from '../timeline.ts';
import type { StoredInvoice } from './invoice.ts';
import type { KeyFacts } from './key-facts.ts';

/** No two invoices share a storage date, so a query that resumes from its last date always moves on. */
const STORAGE_STEP_US = 20;

/** The invoices that KSeF holds. */
export class Registry {
  count = 0;
  /** Offline invoices that were rejected, as `context hash`, and whether a technical correction was accepted. */
  readonly correctable = new Map<string, { isCorrected: boolean }>();
  readonly #bySerial: (StoredInvoice | undefined)[] = [];
  readonly #bySellerKindAndNumber = new Map<string, Map<string, Map<string, StoredInvoice>>>();
  /** Storage dates, by serial, of the invoices that are not visible yet. */
  readonly #hiddenUs = new Map<number, number>();
  readonly #numberPrefix: string;
  #lastStoredUs = 0;

  constructor(
    private readonly settings: Settings,
    random: SeededRandom,
    private readonly timeline: Timeline,
  ) {
    this.#numberPrefix = random.hex(5);
  }

  originalOf(facts: KeyFacts): StoredInvoice | undefined {
    return this.#numbersOf(facts).get(facts.invoiceNumber);
  }

  store(invoice: StoredInvoice, storedAtUs: number): void {
    invoice.storedAtUs = storedAtUs;
    invoice.serial = this.#bySerial.length;
    this.replace(invoice);
    this.count++;
  }

  nextStorageUs(atMs: number): number {
    this.#lastStoredUs = Math.max(this.#lastStoredUs + STORAGE_STEP_US, Math.round(atMs * 1000));
    return this.#lastStoredUs;
  }

  replace(invoice: StoredInvoice): void {
    this.#bySerial[invoice.serial] = invoice;
    this.#numbersOf(invoice.facts).set(invoice.facts.invoiceNumber, invoice);
  }

  drop(invoice: StoredInvoice): void {
    this.#bySerial[invoice.serial] = undefined;
    this.#numbersOf(invoice.facts).delete(invoice.facts.invoiceNumber);
    this.count--;
  }

  hide({ serial, storedAtUs }: StoredInvoice, untilMs: number): void {
    this.#hiddenUs.set(serial, storedAtUs);
    this.timeline.schedule(untilMs, () => this.#hiddenUs.delete(serial));
  }

  isVisible(invoice: StoredInvoice): boolean {
    return !this.#hiddenUs.has(invoice.serial);
  }

  /** No invoice will ever appear with a storage date at or before this. */
  highWaterMarkUs(nowMs: number): number {
    let openFromUs = (nowMs - this.settings.highWaterMarkLagMs) * 1000;
    for (const storedAtUs of this.#hiddenUs.values()) openFromUs = Math.min(openFromUs, storedAtUs);
    return openFromUs - 1;
  }

  /** The number carries the serial, so it is neither stored nor indexed. */
  numberOf({ facts, delivery, serial }: StoredInvoice): string {
    return withChecksum(
      `${facts.sellerNip}-${compactDay(delivery.receivedAtMs)}-${this.#numberPrefix}${hex(serial, 7)}`,
    );
  }

  find(ksefNumber: string): StoredInvoice | undefined {
    const invoice = this.#bySerial[Number.parseInt(ksefNumber.slice(25, 32), 16)];
    return invoice && this.numberOf(invoice) === ksefNumber ? invoice : undefined;
  }

  /** In the order of storing. */
  filter(matches: (invoice: StoredInvoice) => boolean): StoredInvoice[] {
    return this.#bySerial.filter((invoice): invoice is StoredInvoice => invoice !== undefined && matches(invoice));
  }

  #numbersOf({ sellerNip, kind }: KeyFacts): Map<string, StoredInvoice> {
    return innerMap(innerMap(this.#bySellerKindAndNumber, sellerNip), kind);
  }
}

function innerMap<T>(outer: Map<string, Map<string, T>>, key: string): Map<string, T> {
  let inner = outer.get(key);
  if (!inner) {
    inner = new Map();
    outer.set(key, inner);
  }
  return inner;
}
