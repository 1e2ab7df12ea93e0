import { isUtf8 } from 'node:buffer';
import { isWideText, paddingBytes } from '@ksef-pipeline/invoice/encoding-check';
import type { Input } from './input.ts';

export interface Refusal {
  kind: 'bad';
  code: 'bad_event' | 'too_large' | 'encoding';
  message: string;
}

/** How the strings of a parsed value turn back into bytes: in `latin1` each character stands for one byte. */
export type Spelling = 'utf8' | 'latin1';

export type Decoded = Refusal | { kind: 'xml'; bytes: Uint8Array } | { kind: 'json'; value: unknown };

/** Parsing costs some 50 bytes of memory for each value, however short. */
const JSON_VALUES_MAX = 50_000;
const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const LESS_THAN = 0x3c;
const COMMA = 0x2c;
const OPEN_BRACKET = 0x5b;
const OPEN_BRACE = 0x7b;

export function refuse(message: string, code: Refusal['code'] = 'bad_event'): Refusal {
  return { kind: 'bad', code, message };
}

export function asBuffer(bytes: Uint8Array, start = 0): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset + start, bytes.length - start);
}

/** Node's decoder skips what it does not know, so the bytes count only if they encode back to the text. */
export function fromBase64(text: string, field: string): Buffer | Refusal {
  const bytes = Buffer.from(text, 'base64');
  const canonical = bytes.toString('base64');
  if (canonical === text) return bytes;
  const unwrapped = text.replace(/[ \t\r\n]/g, '');
  if (unwrapped === canonical || unwrapped.replace(/={1,2}$/, '') === bytes.toString('base64url')) return bytes;
  return refuse(`The field ${field} is not base64. Encode the whole of the bytes once, and add nothing to it.`);
}

/** `Buffer.from` would put U+FFFD in place of half a surrogate pair. */
export function fromText(text: string, spelling: Spelling): Buffer | Refusal {
  if (spelling === 'latin1' || (text as string & { isWellFormed(): boolean }).isWellFormed()) {
    return Buffer.from(text, spelling);
  }
  const cause = 'The invoice has half of a surrogate pair (\\ud800 to \\udfff), which UTF-8 cannot hold.';
  return refuse(`${cause} Look for text that was cut in the middle of a character.`, 'encoding');
}

function binaryFormat(value: Buffer): string | undefined {
  if (value[0] === 0 && value.length >= 5)
    return "in Confluent Schema Registry's framing (Avro, Protobuf or JSON Schema)";
  if (value[0] === 0xc3 && value[1] === 0x01) return 'Avro (single-object encoding)';
  if (value[3] === 0x01 && value.toString('latin1', 0, 3) === 'Obj') return 'Avro (a container file)';
  return undefined;
}

function hasTooManyValues(json: Buffer): boolean {
  if (json.length <= JSON_VALUES_MAX) return false;
  let values = 0;
  let inString = false;
  for (let at = 0; at < json.length && values <= JSON_VALUES_MAX; at++) {
    const byte = json[at];
    if (byte === BACKSLASH) at++;
    else if (byte === QUOTE) inString = !inString;
    else if (!inString && (byte === COMMA || byte === OPEN_BRACKET || byte === OPEN_BRACE)) values++;
  }
  return values > JSON_VALUES_MAX;
}

function parseJson(json: Buffer, spelling: Spelling): Decoded {
  if (!isUtf8(json)) return refuse('The event is not UTF-8. Encode its JSON as UTF-8.', 'encoding');
  if (hasTooManyValues(json)) {
    return refuse(`The event has over ${JSON_VALUES_MAX} JSON values. Send one invoice in each.`, 'too_large');
  }
  try {
    return { kind: 'json', value: JSON.parse(json.toString(spelling)) };
  } catch (error) {
    // The parser's own message may quote the invoice.
    const position = / at position \d+/.exec(String(error))?.[0] ?? '';
    return refuse(
      `The event is not valid JSON${position}. Send one whole JSON object, and in a file one on each line.`,
    );
  }
}

/** Tells XML from JSON by the first character, and parses JSON. */
export function decode(bytes: Uint8Array, format: Input['format'], spelling: Spelling): Decoded {
  if (format === 'xml') return { kind: 'xml', bytes };
  const value = asBuffer(bytes, paddingBytes(bytes));
  const first = value[0];
  const isJson = first === OPEN_BRACE || first === QUOTE || first === OPEN_BRACKET;
  if (isJson && value[1] !== 0) return parseJson(value, spelling);
  if (first === undefined) return refuse('The event is empty.');
  const isWide = isWideText(value);
  if (first === LESS_THAN || (isWide && value.subarray(0, 8).includes(LESS_THAN))) {
    return format === 'any' ? { kind: 'xml', bytes } : refuse('The event is XML, not JSON. Put it in {"xml": "..."}.');
  }
  if (isWide || isJson) return refuse('The event is UTF-16. Encode its JSON as UTF-8.', 'encoding');
  const binary = binaryFormat(value);
  const found = binary ? `${binary}, which is not supported` : 'neither a JSON object nor XML';
  return refuse(`The event is ${found}. Send plain JSON, such as {"xml": "..."}, or the invoice's XML.`);
}
