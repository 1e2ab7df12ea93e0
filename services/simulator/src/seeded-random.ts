import { hash } from 'node:crypto';

/** A repeatable stream of draws. Streams of different purposes do not disturb each other. */
export class SeededRandom {
  #state: number;

  constructor(seed: number, purpose: string) {
    this.#state = Math.floor(fractionOf(`${seed}/${purpose}`) * 2 ** 32);
  }

  /** In [0, 1), by a Weyl sequence through MurmurHash3's finaliser. */
  fraction(): number {
    this.#state = (this.#state + 0x9e3779b9) | 0;
    let mixed = Math.imul(this.#state ^ (this.#state >>> 16), 0x85ebca6b);
    mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
    return ((mixed ^ (mixed >>> 16)) >>> 0) / 2 ** 32;
  }

  pick<T>(choices: readonly [T, ...T[]]): T {
    return choices[Math.floor(this.fraction() * choices.length)] ?? choices[0];
  }

  hex(digits: number): string {
    return Array.from({ length: digits }, () => '0123456789ABCDEF'[Math.floor(this.fraction() * 16)]).join('');
  }
}

/** A value in [0, 1) that depends on the text alone. */
export function fractionOf(text: string): number {
  return Number.parseInt(hash('sha256', text).slice(0, 8), 16) / 2 ** 32;
}
