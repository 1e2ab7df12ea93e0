import { z } from 'zod';
import { NIP_PATTERN } from '../identifiers.ts';

const PATTERNS = {
  Nip: new RegExp(`^${NIP_PATTERN}$`),
  InternalId: new RegExp(`^${NIP_PATTERN}-\\d{5}$`),
  NipVatUe: new RegExp(`^${NIP_PATTERN}-[A-Z]{2}[0-9A-Z+*]{2,12}$`),
};

type ContextType = keyof typeof PATTERNS;

const CONTEXT_TYPES = Object.keys(PATTERNS) as ContextType[];

export const contextIdentifier = z
  .object({ type: z.enum(CONTEXT_TYPES), value: z.string() })
  .refine(({ type, value }) => PATTERNS[type].test(value), 'The value does not fit the type of context');

/** The three patterns exclude each other, so the value alone names a context. */
export type Context = z.infer<typeof contextIdentifier>;

export function contextNamed(value: string): Context | undefined {
  const type = CONTEXT_TYPES.find((candidate) => PATTERNS[candidate].test(value));
  return type && { type, value };
}

export function nipOf(context: Context): string {
  return context.value.slice(0, 10);
}
