import type { Input } from './input.ts';

const NAME = Buffer.from('urgent');
const TRUE_AFTER_NAME = /^\\*"\s*:\s*true/;
const LOOKAHEAD_BYTES = 24;
const LOOKS_MAX = 8;

/** A guess, with no parse, that only picks a worker queue: `readEvent` decides. It misses a flag inside base64. */
export function looksUrgent({ value, format, headers }: Input): boolean {
  const header = headers?.['ksef-urgent'];
  if (header !== undefined && /^\s*(?:true|1)\s*$/i.test(header)) return true;
  if (format === 'xml') return false;
  const bytes = Buffer.from(value.buffer, value.byteOffset, value.length);
  for (let looks = 0, end = 0; looks < LOOKS_MAX; looks++) {
    const at = bytes.indexOf(NAME, end);
    if (at < 0) return false;
    end = at + NAME.length;
    if (TRUE_AFTER_NAME.test(bytes.toString('latin1', end, end + LOOKAHEAD_BYTES))) return true;
  }
  return false;
}
