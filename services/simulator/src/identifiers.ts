import type { SeededRandom } from './seeded-random.ts';
import { compactDay } from './time.ts';

export const NIP_PATTERN = String.raw`[1-9](?:\d[1-9]|[1-9]\d)\d{7}`;

const CRC8_TABLE = Uint8Array.from({ length: 256 }, (_, byte) => {
  let crc = byte;
  for (let bit = 0; bit < 8; bit++) crc = crc & 0x80 ? (crc << 1) ^ 0x07 : crc << 1;
  return crc;
});

export function hex(value: number, digits: number): string {
  return value.toString(16).toUpperCase().padStart(digits, '0');
}

/** Appends the CRC-8 that ends every KSeF number and reference. */
export function withChecksum(text: string): string {
  let crc = 0;
  for (let index = 0; index < text.length; index++) crc = CRC8_TABLE[crc ^ text.charCodeAt(index)] ?? 0;
  return `${text}-${hex(crc, 2)}`;
}

/** `kind` is two letters: CR challenge, AU login, SB batch, SO online session, EH export. */
export function newReference(kind: string, atMs: number, random: SeededRandom): string {
  return withChecksum(`${compactDay(atMs)}-${kind}-${random.hex(10)}-${random.hex(10)}`);
}

/** The reference of a session's invoice (EE) or UPO page (EU). It carries the ordinal, so that none need be stored. */
export function childReference(parent: string, kind: 'EE' | 'EU', ordinal: number): string {
  return withChecksum(`${parent.slice(0, 8)}-${kind}-${parent.slice(12, 22)}-${hex(ordinal, 10)}`);
}

export function childOrdinal(parent: string, kind: 'EE' | 'EU', reference: string): number | undefined {
  const ordinal = Number.parseInt(reference.slice(23, 33), 16);
  return childReference(parent, kind, ordinal) === reference ? ordinal : undefined;
}

export function hasNipChecksum(nip: string): boolean {
  const sum = [6, 5, 7, 2, 3, 4, 5, 6, 7].reduce((total, weight, index) => total + weight * Number(nip[index]), 0);
  return sum % 11 === Number(nip[9]);
}
