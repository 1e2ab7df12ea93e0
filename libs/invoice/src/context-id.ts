import { isValidNip, normalizeNip } from './nip.ts';

/** Whose credentials and budget a call uses, as KSeF's `contextIdentifier` names it. */
export interface ContextId {
  type: 'Nip' | 'InternalId' | 'NipVatUe';
  value: string;
}

const CONTEXT_LENGTH_MAX = 64;
const EU_PREFIXES = 'AT|BE|BG|CY|CZ|DE|DK|EE|EL|ES|FI|FR|HR|HU|IE|IT|LT|LU|LV|MT|NL|PT|RO|SE|SI|SK|XI';
const COMPOUND = new RegExp(`^(.+)-(?:(\\d{5})|((?:${EU_PREFIXES})[0-9A-Z+*]{2,12}))$`);

/** Reads a NIP (`PL` and dashes tolerated), `NIP-12345` or `NIP-DE123456789`. The NIP's checksum must be right. */
export function normalizeContext(text: string): ContextId | undefined {
  if (text.length > CONTEXT_LENGTH_MAX) return undefined;
  const whole = normalizeNip(text);
  if (isValidNip(whole)) return { type: 'Nip', value: whole };
  const [, head = '', unit, euVat] = COMPOUND.exec(text.trim().toUpperCase()) ?? [];
  const nip = normalizeNip(head);
  if (!isValidNip(nip)) return undefined;
  return unit ? { type: 'InternalId', value: `${nip}-${unit}` } : { type: 'NipVatUe', value: `${nip}-${euVat}` };
}
