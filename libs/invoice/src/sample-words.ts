/** Draws an integer from 0 to `bound - 1`. */
export type Draw = (bound: number) => number;

const GOODS = [
  'Kawa ziarnista',
  'Herbata liściasta',
  'Żarówka LED',
  'Ręcznik kąpielowy',
  'Śruba ocynkowana',
  'Płyn do mycia szyb',
  'Krzesło biurowe',
  'Łańcuch rowerowy',
  'Papier do drukarki',
  'Miód wielokwiatowy',
  'Przedłużacz ogrodowy',
  'Usługa montażu',
  'Farba ścienna',
  'Rękawice robocze',
];
const TRAITS = ['żółty', 'średni', 'duży', 'wzmocniony', 'ekologiczny', 'zestaw', 'klasa I', 'opakowanie zbiorcze'];
const TRADES = ['Hurtownia', 'Piekarnia', 'Zakład Usługowy', 'Drukarnia', 'Księgarnia', 'Pracownia', 'Spółdzielnia'];
const SYLLABLES = ['bud', 'pol', 'mar', 'żel', 'tech', 'gór', 'lex', 'drew', 'świt', 'kom', 'łan', 'sta', 'mir', 'ex'];
const LEGAL_FORMS = ['Sp. z o.o.', 'S.A.', 'Sp. j.', 'Sp. k.', '&amp; Wspólnicy'];
const STREETS = ['Próbna', 'Długa', 'Leśna', 'Ogrodowa', 'Łąkowa', 'Słoneczna', 'Kościelna', 'Przemysłowa'];
const TOWNS = ['Warszawa', 'Kraków', 'Łódź', 'Wrocław', 'Poznań', 'Gdańsk', 'Białystok', 'Rzeszów', 'Toruń'];

/** A Weyl sequence through a 32-bit mixer: neighbouring seeds give unrelated draws. */
export function seededDraw(seed: number): Draw {
  let state = Math.imul(seed ^ Math.floor(seed / 2 ** 32), 0x2c1b3c6d);
  return (bound) => {
    state = (state + 0x9e3779b9) | 0;
    let mixed = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
    return Math.floor((((mixed ^ (mixed >>> 16)) >>> 0) / 2 ** 32) * bound);
  };
}

export function pick<T>(draw: Draw, choices: readonly T[]): T {
  return choices[draw(choices.length)] as T;
}

export function digits(draw: Draw, count: number): string {
  return String(draw(10 ** count)).padStart(count, '0');
}

export function productName(draw: Draw): string {
  return `${pick(draw, GOODS)}, ${pick(draw, TRAITS)}, model ${digits(draw, 3)}`;
}

export function companyName(draw: Draw): string {
  const brand = `${pick(draw, SYLLABLES)}${pick(draw, SYLLABLES)}${pick(draw, SYLLABLES)}`.toUpperCase();
  return `${pick(draw, TRADES)} ${brand} ${pick(draw, LEGAL_FORMS)}`;
}

export function street(draw: Draw): string {
  return `ul. ${pick(draw, STREETS)} ${1 + draw(120)}`;
}

export function town(draw: Draw): string {
  return `${digits(draw, 2)}-${digits(draw, 3)} ${pick(draw, TOWNS)}`;
}
