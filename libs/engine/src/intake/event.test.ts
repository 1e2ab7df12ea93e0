import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { readEvent } from './event.ts';
import { eventSchema } from './event-schema.ts';
import { looksUrgent } from './event-urgency.ts';

const XML = '<Faktura>Żółć "à" 😀\r\n</Faktura>';
const HASH = `${'A'.repeat(43)}=`;
const NO_FIELDS = {
  clientRef: null,
  urgent: false,
  offline: false,
  offlineFallback: false,
  context: null,
  correctsHash: null,
};
const SEEDED = { seed: 20270104, numRuns: 1000 };

const json = JSON.stringify;
const base64 = (text) => Buffer.from(text).toString('base64');
const input = (value, more = {}) => ({
  value: new Uint8Array(Buffer.from(value)),
  format: 'any',
  source: null,
  ...more,
});
const read = (value, more = {}) => readEvent(input(value, more));
const asciiOnly = (text) => text.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

const SHAPES = {
  plain: json,
  'escaped to ASCII': (event) => asciiOnly(json(event)),
  'after a BOM': (event) => `\ufeff ${json(event, null, 2)}\r\n`,
  base64: ({ xml, ...rest }) => json({ ...rest, xml: null, xml_base64: base64(xml) }),
  'base64 in lines': ({ xml, ...rest }) => json({ ...rest, xml_base64: base64(xml).replace(/.{8}/g, '$&\r\n') }),
  CloudEvent: (data) => json({ specversion: '1.0', id: '1', data }),
  'CloudEvent with quoted data': (data) => json({ specversion: '1.0', data: json(data) }),
  'CloudEvent with data_base64': (data) => json({ specversion: '1.0', data_base64: base64(json(data)) }),
  'Connect struct': (payload) => json({ schema: { type: 'struct' }, payload }),
  'Connect string': (event) => json({ schema: { type: 'string' }, payload: json(event) }),
  'Connect bytes': (event) => json({ schema: { type: 'bytes' }, payload: base64(json(event)) }),
  'quoted string': (event) => json(json(event)),
};

describe('shapes', () => {
  it.each(Object.keys(SHAPES))('%s keeps any invoice and client_ref exactly', (shape) => {
    const text = (maxLength) =>
      fc.oneof(...['binary', 'grapheme-ascii'].map((unit) => fc.string({ unit, minLength: 1, maxLength })));
    const events = fc.record({
      xml: text(200),
      client_ref: text(50).filter((ref) => !ref.includes('\0')),
      urgent: fc.boolean(),
    });
    fc.assert(
      fc.property(events, (event) => {
        expect(read(SHAPES[shape](event))).toEqual({
          kind: 'event',
          fields: { ...NO_FIELDS, clientRef: event.client_ref, urgent: event.urgent },
          body: { bytes: Buffer.from(event.xml) },
        });
      }),
      { ...SEEDED, numRuns: 200 },
    );
  });

  it.each([
    XML,
    json(XML),
    json({ specversion: '1.0', data: XML }),
    json({ specversion: '1.0', data_base64: base64(XML) }),
    json({ schema: { type: 'string' }, payload: XML }),
  ])('bare XML takes its fields from headers: %s', (value) => {
    const headers = {
      'ksef-client-ref': 'ż-1',
      'ksef-urgent': 'True',
      'ksef-offline': '0',
      'ksef-offline-fallback': '1',
      'ksef-context': 'PL119-769-07-66',
      'ksef-corrects-hash': HASH,
      traceparent: 'x',
    };
    const { fields, body } = read(value, { headers });
    expect(Buffer.from(body.bytes).toString()).toBe(XML);
    expect(fields).toEqual({
      clientRef: 'ż-1',
      urgent: true,
      offline: false,
      offlineFallback: true,
      context: '1197690766',
      correctsHash: HASH,
    });
  });

  it('leaves the encoding of bare XML for inspection to judge', () => {
    for (const bytes of [
      Buffer.from(`\ufeff${XML}`),
      Buffer.from(`\ufeff${XML}`, 'utf16le'),
      Buffer.from('<a>\xb3', 'latin1'),
    ]) {
      expect(Buffer.from(read(bytes).body.bytes)).toEqual(bytes);
    }
  });

  it('gives an S3 URL', () => {
    expect(read(json({ xml: '', xml_s3: 's3://faktury/ż/1.xml' })).body).toEqual({ s3Url: 's3://faktury/ż/1.xml' });
  });
});

describe('fields', () => {
  it('win over headers, unless null', () => {
    const headers = { 'ksef-urgent': 'true', 'ksef-offline': 'true' };
    expect(read(json({ xml: XML, urgent: false, offline: null }), { headers }).fields).toMatchObject({
      urgent: false,
      offline: true,
    });
  });

  it("ignore a producer's own", () => {
    const own = { tenant: 1, agent: 'x', content: 'y', online: true, schema: 1, payload: 2, xml_url: 'z' };
    expect(read(json({ xml: XML, ...own }))).toMatchObject({ kind: 'event', fields: NO_FIELDS });
  });

  it('take a whole number as client_ref', () => {
    expect(read(json({ xml: XML, client_ref: 0 })).fields.clientRef).toBe('0');
  });

  it.each([
    'ofline',
    'offlien',
    'Offline',
    'is_offline',
    'offlineMode',
    'urgnet',
    'clientRef',
    'offline-fallback',
    'correct_hash',
  ])('refuse the misspelling %s, and keep the client_ref', (name) => {
    expect(read(json({ xml: XML, client_ref: 'a', [name]: true }))).toMatchObject({
      code: 'bad_event',
      message: expect.stringContaining(`"${name}"`),
      fields: { clientRef: 'a' },
    });
  });

  it.each([
    { 'ksef-ofline': 'true' },
    { ksef_offline: 'true' },
    { 'ksef-offline': 'yes' },
    { 'ksef-client-ref': 'a\0' },
  ])('refuse the header %j', (headers) => expect(read(XML, { headers }).code).toBe('bad_event'));
});

it.each(
  [
    ['', 'bad_event', 'empty'],
    ['hello', 'bad_event', 'neither'],
    ['{"xml": "<a/>', 'bad_event', 'not valid JSON'],
    ['[{"xml": "<a/>"}]', 'bad_event', 'one JSON object'],
    ['{"invoice": "<a/>"}', 'bad_event', 'no invoice'],
    ['{"xml": "<a/>", "xml_base64": "QQ=="}', 'bad_event', 'both'],
    ['{"xml": {}}', 'bad_event', 'must be text'],
    ['{"xml": "<a/>", "offline": "false"}', 'bad_event', 'true or false'],
    ['{"xml": "<a/>", "client_ref": 9007199254740993}', 'bad_event', 'client_ref'],
    ['{"xml": "<a/>", "client_ref": "a\\u0000"}', 'bad_event', 'client_ref'],
    ['{"xml": "<a/>", "client_ref": "\\ud800"}', 'bad_event', 'client_ref'],
    [json({ xml: XML, client_ref: 'a'.repeat(257) }), 'bad_event', '256'],
    ['{"xml": "<a/>", "context": "1197690767"}', 'bad_event', 'context'],
    ['{"xml": "<a/>", "corrects_hash": "abc"}', 'bad_event', 'corrects_hash'],
    ['{"xml_s3": "file.xml"}', 'bad_event', 's3://'],
    ['{"xml_base64": "PGEv*Pg=="}', 'bad_event', 'base64'],
    ['{"xml_base64": "QQ==QQ=="}', 'bad_event', 'base64'],
    ['{"xml_base64": "PGEvP"}', 'bad_event', 'base64'],
    ['{"specversion": "0.3", "data": {}}', 'bad_event', '1.0'],
    ['{"specversion": "1.0"}', 'bad_event', 'data'],
    [[1, 2, 3, 4, 5, 6].reduce((text) => json(text), json({ xml: XML })), 'bad_event', 'wrapped'],
    [Buffer.from([0, 0, 0, 0, 60, 2, 65]), 'bad_event', 'Confluent'],
    [Buffer.from('Obj\x01\x04'), 'bad_event', 'Avro'],
    [Buffer.from([0xc3, 1, 2, 3]), 'bad_event', 'Avro'],
    ['{"xml": "<a>\\ud83d</a>"}', 'encoding', 'surrogate'],
    [Buffer.from('{"xml": "<a>\xb3</a>"}', 'latin1'), 'encoding', 'UTF-8'],
    [Buffer.from('\ufeff{"xml": "<a/>"}', 'utf16le'), 'encoding', 'UTF-16'],
    [Buffer.from('{"xml": "<a/>"}', 'utf16le'), 'encoding', 'UTF-16'],
    ['['.repeat(100_000), 'too_large', 'JSON values'],
  ].map(([value, code, cause]) => ({ value, code, cause })),
)('refuses case %# as $code, naming $cause', ({ value, code, cause }) => {
  expect(read(value)).toMatchObject({ kind: 'bad', code, message: expect.stringContaining(cause) });
});

it('refuses an input that was too large to read, under its client_ref', () => {
  expect(read('', { oversizeBytes: 2e7, headers: { 'ksef-client-ref': 'a' } })).toMatchObject({
    code: 'too_large',
    fields: { clientRef: 'a' },
  });
});

it('does not count punctuation inside the invoice as JSON values', () => {
  expect(read(json({ xml: '",[{\\'.repeat(60_000) })).kind).toBe('event');
});

it('accepts just what the published schema accepts', () => {
  const wrong = [null, 1.5, [], {}];
  const values = {
    xml: [XML, XML, ''],
    xml_base64: ['QQ==', ''],
    xml_s3: ['s3://abc/d', 'd'],
    client_ref: ['a', 7, 2 ** 53, 'a'.repeat(256), 'a'.repeat(257), true],
    urgent: [true, 'true'],
    offline: [false, 0],
    offline_fallback: [true, ''],
    context: ['1197690766'],
    corrects_hash: [HASH, 'abc'],
  };
  expect(Object.keys(z.toJSONSchema(eventSchema).properties)).toEqual(Object.keys(values));
  for (const [name, choices] of Object.entries(values)) {
    for (const event of [...choices, ...wrong].flatMap((value) => [{ [name]: value }, { xml: XML, [name]: value }])) {
      expect(read(json(event)).kind === 'event', json(event)).toBe(eventSchema.safeParse(event).success);
    }
  }
});

it('guesses urgency without parsing', () => {
  for (const shape of ['plain', 'after a BOM', 'CloudEvent', 'Connect string']) {
    for (const urgent of [true, false]) {
      expect(looksUrgent(input(SHAPES[shape]({ xml: '<a>urgent</a>', urgent })))).toBe(urgent);
    }
  }
  expect(looksUrgent(input(XML, { headers: { 'ksef-urgent': 'true' } }))).toBe(true);
  expect(looksUrgent(input(XML, { headers: { 'ksef-urgent': 'false' } }))).toBe(false);
});
