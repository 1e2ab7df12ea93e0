import type { Clock, Settings } from '../options.ts';
import { fractionOf, SeededRandom } from '../seeded-random.ts';
import { type FaultName, type FaultSettings, faultName, faultSettings, type Operation } from './catalogue.ts';

export interface FaultScope {
  context?: string;
  operation?: Operation;
  /** Given by the faults that choose by hash, so that an invoice meets the same fate each time. */
  hash?: string;
}

export interface ActiveFault extends FaultSettings {
  random: SeededRandom;
  setAtMs: number;
  chances: number;
  fired: number;
}

/** Which faults are on, and how often each has fired. */
export class Switchboard {
  readonly fired: Partial<Record<FaultName, number>> = {};
  readonly #active = new Map<FaultName, ActiveFault>();
  readonly #seed: number;
  readonly #clock: Clock;
  #timesSet = 0;

  constructor({ seed, clock, faults }: Settings) {
    this.#seed = seed;
    this.#clock = clock;
    for (const [name, settings] of Object.entries(faults)) this.set(name as FaultName, settings);
  }

  set(name: FaultName, settings: FaultSettings): void {
    const random = new SeededRandom(this.#seed, `${name}/${this.#timesSet++}`);
    const progress = { random, setAtMs: this.#clock.nowMs(), chances: 0, fired: 0 };
    this.#active.set(faultName.parse(name), { ...faultSettings.parse(settings), ...progress });
  }

  clear(name?: FaultName): void {
    if (name) this.#active.delete(name);
    else this.#active.clear();
  }

  isOn(name: FaultName): boolean {
    return this.#active.has(name);
  }

  /** Gives the fault one chance. If it fires it is counted and returned, and the caller must act it out. */
  fire(name: FaultName, scope: FaultScope = {}): ActiveFault | undefined {
    const fault = this.#active.get(name);
    if (!fault || !covers(fault, scope) || fault.fired >= (fault.count ?? Infinity)) return undefined;
    if (name === 'outage' && this.#clock.nowMs() >= fault.setAtMs + (fault.durationMs ?? Infinity)) return undefined;
    if (fault.chances++ < (fault.skip ?? 0)) return undefined;
    const draw = scope.hash ? fractionOf(`${name}/${scope.hash}`) : fault.random.fraction();
    if (draw >= (fault.probability ?? 1)) return undefined;
    fault.fired++;
    this.fired[name] = (this.fired[name] ?? 0) + 1;
    return fault;
  }
}

function covers({ context, operation, hashes }: FaultSettings, scope: FaultScope): boolean {
  return (
    (!context || context === scope.context) &&
    (!operation || operation === scope.operation) &&
    (!hashes || hashes.includes(scope.hash ?? ''))
  );
}
