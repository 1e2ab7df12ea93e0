import {
  asBuffer,
  type Decoded,
  decode,
  fromBase64,
  fromText,
  type Refusal,
  refuse,
  type Spelling,
} from './event-decoding.ts';
import { BODY_FIELDS, type EventFields, type JsonObject, readFields } from './event-fields.ts';
import { INPUT_BYTES_MAX, type Input } from './input.ts';

export type { EventFields };

type Body = { bytes: Uint8Array } | { s3Url: string };

export type EventReading =
  { kind: 'event'; fields: EventFields; body: Body } | (Refusal & { fields: Partial<EventFields> });

/** An S3 key has at most 1,024 bytes. */
export const S3_URL_PATTERN = /^s3:\/\/[\w.-]{3,255}\/[^\p{Cc}\p{Surrogate}]{1,1024}$/u;

/** Enough for a quoted CloudEvent with quoted data inside Kafka Connect's envelope. */
const WRAPPINGS_MAX = 5;

function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Producers with fixed record types write null or nothing for the fields that they do not use. */
function isGiven(value: unknown): boolean {
  return value !== undefined && value !== null && value !== '';
}

function decodeInner(bytes: Buffer | Refusal, spelling: Spelling): Decoded {
  return 'kind' in bytes ? bytes : decode(bytes, 'any', spelling);
}

function openCloudEvent({ specversion, data, data_base64: base64 }: JsonObject, spelling: Spelling): Decoded {
  if (specversion !== '1.0') return refuse('Only CloudEvents with "specversion": "1.0" are supported.');
  if (isGiven(data) === isGiven(base64)) return refuse('A CloudEvent needs exactly one of data and data_base64.');
  if (isGiven(data)) return { kind: 'json', value: data };
  if (typeof base64 !== 'string') return refuse('The field data_base64 must be text.');
  return decodeInner(fromBase64(base64, 'data_base64'), spelling);
}

/** What is inside a quoted string or an envelope; undefined for anything else. */
function unwrap(value: unknown, spelling: Spelling): Decoded | undefined {
  if (typeof value === 'string') return decodeInner(fromText(value, spelling), spelling);
  if (!isObject(value) || BODY_FIELDS.some((name) => name in value)) return undefined;
  if ('specversion' in value) return openCloudEvent(value, spelling);
  if (!('schema' in value && 'payload' in value)) return undefined;
  const { schema, payload } = value;
  const isBytes = isObject(schema) && schema.type === 'bytes' && typeof payload === 'string';
  return isBytes ? decodeInner(fromBase64(payload, 'payload'), spelling) : { kind: 'json', value: payload };
}

function innermost(input: Input, spelling: Spelling): Decoded {
  let decoded = decode(input.value, input.format, spelling);
  for (let depth = 0; depth <= WRAPPINGS_MAX; depth++) {
    const inner = decoded.kind === 'json' ? unwrap(decoded.value, spelling) : undefined;
    if (!inner) return decoded;
    decoded = inner;
  }
  return refuse(`The event is wrapped in more than ${WRAPPINGS_MAX} envelopes or quoted strings. Unwrap it.`);
}

function bodyOf(event: unknown, spelling: Spelling): Body | Refusal {
  if (!isObject(event))
    return refuse('An event is one JSON object, such as {"xml": "..."}. Send each invoice in its own.');
  const [name, rival] = BODY_FIELDS.filter((field) => isGiven(event[field]));
  if (!name) return refuse('The event has no invoice. Give one of xml, xml_base64 and xml_s3.');
  if (rival) return refuse(`The event has both ${name} and ${rival}. Give exactly one.`);
  const text = event[name];
  if (typeof text !== 'string') return refuse(`The field ${name} must be text.`);
  if (name === 'xml_s3') {
    return S3_URL_PATTERN.test(text) ? { s3Url: text } : refuse('The field xml_s3 must be a URL: s3://bucket/key.');
  }
  const bytes = name === 'xml' ? fromText(text, spelling) : fromBase64(text, name);
  return 'kind' in bytes ? bytes : { bytes };
}

function read(input: Input, decoded: Decoded, spelling: Spelling): EventReading {
  const event = decoded.kind === 'json' && isObject(decoded.value) ? decoded.value : {};
  const { fields, problem } = readFields(event, input.headers);
  if (decoded.kind === 'bad') return { ...decoded, fields };
  if (problem !== undefined) return { ...refuse(problem), fields };
  const body = decoded.kind === 'xml' ? { bytes: decoded.bytes } : bodyOf(decoded.value, spelling);
  return 'kind' in body ? { ...body, fields } : { kind: 'event', fields, body };
}

/**
 * Reads the usual event without decoding its invoice, which is three times as fast. With no `\u` escape, JSON
 * read as Latin-1 holds the invoice's UTF-8 byte for byte. Text that we keep must be ASCII to read the same.
 */
function readBytewise(input: Input): EventReading | undefined {
  if (input.format === 'xml' || asBuffer(input.value).includes('\\u')) return undefined;
  const decoded = decode(input.value, input.format, 'latin1');
  const isBare = decoded.kind === 'json' && isObject(decoded.value) && typeof decoded.value.xml === 'string';
  const reading = isBare || decoded.kind === 'xml' ? read(input, decoded, 'latin1') : undefined;
  if (reading?.kind !== 'event' || !('bytes' in reading.body)) return undefined;
  return /^[ -~]*$/.test(reading.fields.clientRef ?? '') ? reading : undefined;
}

/** Finds the invoice and its fields in any shape of event. The invoice's bytes are never changed. */
export function readEvent(input: Input): EventReading {
  const sizeBytes = input.oversizeBytes ?? input.value.length;
  if (input.oversizeBytes !== undefined || sizeBytes > INPUT_BYTES_MAX) {
    const message = `The input has ${sizeBytes} bytes; the most is ${INPUT_BYTES_MAX}. Send one invoice in each.`;
    return read(input, refuse(input.oversizeMessage ?? message, 'too_large'), 'utf8');
  }
  return readBytewise(input) ?? read(input, innermost(input, 'utf8'), 'utf8');
}
