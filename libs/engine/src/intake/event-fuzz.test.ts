import { isUtf8 } from 'node:buffer';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInspector } from '@ksef-pipeline/invoice/inspect';
import { pick, seededDraw } from '@ksef-pipeline/invoice/sample-words';
import { sampleInvoice, sampleNip } from '@ksef-pipeline/invoice/samples';
import { XmlDocument } from 'libxml2-wasm';
import { afterAll, expect, it } from 'vitest';
import { copySchemas } from '../../../../infra/build/schemas.mjs';
import { readEvent } from './event.ts';

const FIRST_SEED = Number(process.env.FUZZ_SEED ?? 1);
const RUNS = Number(process.env.FUZZ_RUNS ?? 10_000);
const RULES = { today: '2027-01-04', offline: false, production: false, bytesMax: 1e6, bytesMaxWithAttachment: 3e6 };
const SPLINTERS = [
  ...[
    '<',
    '>',
    '&',
    '"',
    '\\',
    '{',
    '}',
    ',',
    '\0',
    '\r',
    '\ufeff',
    '\u0081',
    '😀',
    '\\ud800',
    '\\u0000',
    '&#0;',
    '&#x9f;',
  ],
  ...['<!--', '-->', '<!-- -->', '<![CDATA[', ']]>', '<?a?>', '<!DOCTYPE a [<!ENTITY e "x">]>', '&e;', '<a/>', '</Fa>'],
  ...[' xmlns="a"', ' a:b="c"', '<Zalacznik/>', '<Podmiot3/>', '"urgent":', '"__proto__":{},', 'null', '1e999'],
].map((text) => Buffer.from(text));
const WRAPPERS = [
  (xml) => xml,
  (xml) => JSON.stringify({ client_ref: 'zamówienie-1', xml: xml.toString(), urgent: true }),
  (xml) => JSON.stringify({ client_ref: 'order-1', xml: xml.toString() }),
  (xml) => JSON.stringify({ context: '1197690766', xml_base64: xml.toString('base64') }),
  (xml) => JSON.stringify({ specversion: '1.0', data_base64: xml.toString('base64') }),
  (xml) => JSON.stringify({ schema: null, payload: JSON.stringify({ xml: xml.toString() }) }),
];

const schemaDir = copySchemas(mkdtempSync(join(tmpdir(), 'schemas-')));
afterAll(() => rmSync(schemaDir, { recursive: true }));

function mutate(draw, bytes) {
  const anywhere = draw(pick(draw, [80, bytes.length, bytes.length]));
  const at = draw(2) ? anywhere : bytes.indexOf('>', anywhere) + 1;
  const from = draw(bytes.length);
  const inserted = pick(draw, [
    pick(draw, SPLINTERS),
    pick(draw, SPLINTERS),
    Buffer.of(draw(256)),
    bytes.subarray(from, from + draw(200)),
    Buffer.of(),
  ]);
  return Buffer.concat([
    bytes.subarray(0, at),
    inserted,
    bytes.subarray(at + pick(draw, [0, 0, 0, 1, draw(40), draw(4000)])),
  ]);
}

function fuzzed(seed) {
  const draw = seededDraw(seed);
  const corrects = draw(4) ? undefined : { number: 'FV/0' };
  let bytes = Buffer.from(
    sampleInvoice({ seed, sellerNip: sampleNip(seed), number: 'FV/1', issueDate: RULES.today, corrects }),
  );
  for (let left = draw(3); left > 0; left--) bytes = mutate(draw, bytes);
  bytes = Buffer.from(pick(draw, WRAPPERS)(bytes));
  return draw(4) ? bytes : mutate(draw, bytes);
}

/** The byte scan's verdict is checked on the tree of a second, ordinary parse. */
function expectClean(bytes) {
  const document = XmlDocument.fromBuffer(bytes);
  const found = [
    document.dtd,
    document.eval('count(//processing-instruction())'),
    /[\x7f-\x84\x86-\x9f]/.test(document.root.content),
  ];
  document.dispose();
  expect([isUtf8(bytes), ...found]).toEqual([true, null, 0, false]);
}

function verdictOf(inspect, seed) {
  const reading = readEvent({ value: fuzzed(seed), format: 'any', source: null });
  const inspection = reading.body?.bytes && inspect(reading.body.bytes, RULES);
  const stored = JSON.stringify([reading.fields, reading.message, inspection?.facts, inspection?.defect]);
  // PostgreSQL takes neither NUL nor half a surrogate pair, and JSON.stringify escapes both.
  expect(stored.replaceAll('\\\\', '')).not.toMatch(/\\u(0000|d[89a-f])/);
  expect(stored.length).toBeLessThan(10_000);
  if (inspection?.kind === 'valid') expectClean(inspection.bytes);
  return reading.code ?? inspection?.defect?.code ?? 'valid';
}

it('gives every mangled event a verdict that can be stored', { timeout: 120_000 + RUNS * 5 }, () => {
  const inspect = createInspector(schemaDir);
  const seen = new Set();
  for (let seed = FIRST_SEED; seed < FIRST_SEED + RUNS; seed++) {
    try {
      seen.add(verdictOf(inspect, seed));
    } catch (cause) {
      throw new Error(`Replay with FUZZ_SEED=${seed} FUZZ_RUNS=1`, { cause });
    }
  }
  const reached = [
    'valid',
    'bad_event',
    'not_xml',
    'encoding',
    'doctype',
    'processing_instruction',
    'forbidden_character',
    'schema',
    'unknown_form',
  ];
  if (RUNS >= 10_000) expect([...seen]).toEqual(expect.arrayContaining(reached));
});
