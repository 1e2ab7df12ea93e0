import { clip } from '@ksef-pipeline/invoice/clip';
import { normalizeContext } from '@ksef-pipeline/invoice/context-id';
import { misspeltField } from './event-spelling.ts';

export interface EventFields {
  clientRef: string | null;
  urgent: boolean;
  offline: boolean;
  offlineFallback: boolean;
  context: string | null;
  correctsHash: string | null;
}

export type JsonObject = Record<string, unknown>;

export const CLIENT_REF_LENGTH_MAX = 256;
export const HASH_PATTERN = /^[A-Za-z0-9+/]{43}=$/;

const HEADER_PREFIX = 'ksef-';
const HEADER_FLAGS = new Map([
  ['true', true],
  ['1', true],
  ['false', false],
  ['0', false],
]);

interface FieldRule<T> {
  name: string;
  header: string;
  absent: T;
  /** Undefined for a value that is not `expected`. */
  read(value: unknown, isHeader: boolean): T | undefined;
  expected: string;
}

function rule<T>(name: string, absent: T, expected: string, read: FieldRule<T>['read']): FieldRule<T> {
  return { name, header: HEADER_PREFIX + name.replaceAll('_', '-'), absent, expected, read };
}

function flag(name: string): FieldRule<boolean> {
  return rule(name, false, 'true or false, without quotes', (value, isHeader) => {
    if (isHeader) return HEADER_FLAGS.get(String(value).trim().toLowerCase());
    return typeof value === 'boolean' ? value : undefined;
  });
}

/** A larger or fractional number may have lost digits on its way through JSON. */
function asText(value: unknown): string | undefined {
  if (Number.isSafeInteger(value)) return String(value);
  return typeof value === 'string' ? value : undefined;
}

function text(name: string, expected: string, read: (text: string) => string | undefined): FieldRule<string | null> {
  return rule<string | null>(name, null, expected, (value) => {
    const given = asText(value);
    return given === '' ? null : given && read(given);
  });
}

function isStorable(ref: string): boolean {
  return ref.length <= CLIENT_REF_LENGTH_MAX && !/[\0\p{Surrogate}]/u.test(ref);
}

const RULES: { [Key in keyof EventFields]: FieldRule<EventFields[Key]> } = {
  clientRef: text(
    'client_ref',
    `text of at most ${CLIENT_REF_LENGTH_MAX} characters with no NUL, or a whole number below 2^53`,
    (ref) => (isStorable(ref) ? ref : undefined),
  ),
  urgent: flag('urgent'),
  offline: flag('offline'),
  offlineFallback: flag('offline_fallback'),
  context: text(
    'context',
    'a NIP with a right check digit, an internal id (NIP-12345) or a NIP with an EU VAT number (NIP-DE123456789)',
    (context) => normalizeContext(context)?.value,
  ),
  correctsHash: text('corrects_hash', "the rejected invoice's hash: its SHA-256 in base64, 44 characters", (hash) =>
    HASH_PATTERN.test(hash) ? hash : undefined,
  ),
};
const RULE_ENTRIES = Object.entries<FieldRule<unknown>>(RULES);

export const BODY_FIELDS = ['xml', 'xml_base64', 'xml_s3'] as const;
const FIELD_NAMES = [...BODY_FIELDS, ...RULE_ENTRIES.map(([, { name }]) => name)];
const HEADER_NAMES = RULE_ENTRIES.map(([, { header }]) => header);

function spellingProblem(what: string, given: string[], known: string[]): string | undefined {
  for (const name of given) {
    const meant = known.includes(name) ? undefined : misspeltField(name, known);
    if (meant) return `The ${what} "${clip(name, 60)}" is not known. Write "${meant}", or give it a less similar name.`;
  }
  return undefined;
}

/** Reads all but the invoice. With a problem, `fields` still has those that were readable. */
export function readFields(
  event: JsonObject,
  headers: Record<string, string> = {},
): { fields: EventFields; problem?: undefined } | { fields: Partial<EventFields>; problem: string } {
  const ownHeaders = Object.keys(headers).filter((name) => name.startsWith('ksef'));
  let problem =
    spellingProblem('field', Object.keys(event), FIELD_NAMES) ?? spellingProblem('header', ownHeaders, HEADER_NAMES);
  const fields: JsonObject = {};
  for (const [key, { name, header, absent, read, expected }] of RULE_ENTRIES) {
    const isHeader = event[name] === undefined || event[name] === null;
    const given = isHeader ? headers[header] : event[name];
    const value = given === undefined ? absent : read(given, isHeader);
    if (value !== undefined) fields[key] = value;
    else problem ??= `The ${isHeader ? `header ${header}` : `field ${name}`} must be ${expected}.`;
  }
  return problem ? { fields, problem } : { fields: fields as unknown as EventFields };
}
