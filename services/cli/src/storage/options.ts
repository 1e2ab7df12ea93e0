import { normalizeContext } from '@ksef-pipeline/invoice/context-id';
import { InvalidArgumentError } from 'commander';
import { z } from 'zod';

export function dateOption(text: string): string {
  if (!z.iso.date().safeParse(text).success) throw new InvalidArgumentError('Give a date such as 2027-01-31.');
  return text;
}

export function sellerOption(text: string): string {
  const context = normalizeContext(text);
  if (!context) throw new InvalidArgumentError('Give a NIP with a right checksum.');
  return context.value;
}
