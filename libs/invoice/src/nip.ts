const WEIGHTS = [6, 5, 7, 2, 3, 4, 5, 6, 7];
/** The schemas' `TNrNIP`. */
const NIP_SHAPE = /^[1-9](?:\d[1-9]|[1-9]\d)\d{7}$/;
const ZERO = 48;

/** Drops a `PL` prefix, dashes and spaces. The result may still be no NIP: ask `isValidNip`. */
export function normalizeNip(text: string): string {
  return text.replace(/[\s-]/g, '').replace(/^PL/i, '');
}

/** The check digit for the first nine digits. No NIP begins with nine digits that give 10. */
export function nipCheckDigit(digits: string): number {
  return WEIGHTS.reduce((sum, weight, index) => sum + weight * (digits.charCodeAt(index) - ZERO), 0) % 11;
}

/** Whether `nip` is ten bare digits with the right checksum. */
export function isValidNip(nip: string): boolean {
  return NIP_SHAPE.test(nip) && nipCheckDigit(nip) === nip.charCodeAt(9) - ZERO;
}

/** The NIP that begins a context or a KSeF number. */
export function nipOf(contextOrKsefNumber: string): string {
  return contextOrKsefNumber.slice(0, 10);
}
