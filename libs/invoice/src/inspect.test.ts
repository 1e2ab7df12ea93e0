import { createHash } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterAll, describe, expect, it } from 'vitest';
import { copySchemas } from '../../../infra/build/schemas.mjs';
import { createInspector } from './inspect.ts';
import { faultyInvoice, SAMPLE_FAULTS, sampleInvoice, sampleNip } from './samples.ts';

const schemaDir = copySchemas(mkdtempSync(join(tmpdir(), 'schemas-')));
afterAll(() => rmSync(schemaDir, { recursive: true }));

const RULES = { today: '2027-01-04', offline: false, production: false, bytesMax: 1e6, bytesMaxWithAttachment: 3e6 };
const inspector = createInspector(schemaDir);
const inspect = (xml, rules = {}) => inspector(Buffer.from(xml), { ...RULES, ...rules });
const verdict = (xml, rules = {}) => inspect(xml, rules).defect?.code ?? 'valid';
const fixture = (name) => readFileSync(new URL(`fixtures/${name}`, import.meta.url));

const [SELLER, BUYER, WRONG_NIP] = [sampleNip(1), sampleNip(2), '1111111112'];
const OPTIONS = { seed: 1, sellerNip: SELLER, buyerNip: BUYER, number: 'FV/1', issueDate: '2027-01-04' };
const sample = (options = {}) => sampleInvoice({ ...OPTIONS, ...options });
const inName = (text) => sample().replace('<Nazwa>', `<Nazwa>${text}`);
const beforeBody = (xml) => sample().replace('<Fa>', `${xml}<Fa>`);
const third = (id) => `<Podmiot3><DaneIdentyfikacyjne>${id}</DaneIdentyfikacyjne><Rola>2</Rola></Podmiot3>`;

describe('files as producers write them', () => {
  const rows = fixture('expected.tsv').toString().trim().split('\n').slice(1);
  it.each(rows.map((row) => row.split('\t')))('%s is %s: %s', (name, expected) => {
    expect(verdict(fixture(name))).toBe(expected);
  });

  it('keeps the number as text, with its spaces collapsed', () => {
    expect(inspect(fixture('digits-number.xml')).facts.number).toBe('000120');
    expect(inspect(fixture('spaced-number.xml')).facts.number).toBe('FV 7 & 8/ż');
    expect(inspect(sample({ number: '\u00a0A\n\tB ' })).facts.number).toBe('\u00a0A B');
  });
});

describe('facts', () => {
  it('come from a plain invoice', () => {
    expect(inspect(sample()).facts).toEqual({
      form: 'FA(3)',
      sellerNip: SELLER,
      buyerNip: BUYER,
      buyerId: BUYER,
      issuerNip: SELLER,
      kind: 'VAT',
      number: 'FV/1',
      issueDate: '2027-01-04',
      hasAttachment: false,
      correctsUnreferenced: [],
    });
  });

  it('name the buyer as the issuer of a self-billed invoice', () => {
    expect(inspect(sample({ selfBilling: true })).facts.issuerNip).toBe(BUYER);
    expect(inspect(sample().replace('<P_17>2', '<P_17> 01')).facts.issuerNip).toBe(BUYER);
  });

  it.each([
    ['<KodUE>DE</KodUE><NrVatUE>123456789</NrVatUE>', 'DE123456789'],
    ['<KodKraju>US</KodKraju><NrID>12-345</NrID>', '12-345'],
    ['<BrakID>1</BrakID>', null],
  ])('identify the buyer %s', (id, buyerId) => {
    const xml = sample().replace(`<NIP>${BUYER}</NIP>`, id);
    expect(inspect(xml)).toMatchObject({ kind: 'valid', facts: { buyerId, buyerNip: null } });
  });

  it('list only the originals that have no KSeF number', () => {
    const referenced = sample({ corrects: { number: 'A', ksefNumber: `${SELLER}-20270104-0100001AF629-AF` } });
    const [other] = /<DaneFaKorygowanej>.*<\/DaneFaKorygowanej>/s.exec(sample({ corrects: { number: 'B & C' } }));
    const both = referenced.replace('</DaneFaKorygowanej>', `$&${other}`);
    expect(inspect(referenced)).toMatchObject({ kind: 'valid', facts: { kind: 'KOR', correctsUnreferenced: [] } });
    expect(inspect(both)).toMatchObject({ kind: 'valid', facts: { correctsUnreferenced: ['B & C'] } });
  });

  it('are read across comments and CDATA', () => {
    const xml = sample().replace('FV/1', '<![CDATA[FV]]> <!-- c --> <![CDATA[1]]>');
    expect(inspect(xml).facts.number).toBe('FV 1');
  });

  it.each(SAMPLE_FAULTS)('survive the fault %s', (fault) => {
    expect(inspect(faultyInvoice({ ...OPTIONS, fault }))).toMatchObject({
      defect: { code: fault, message: expect.stringMatching(/^Line \d+/) },
      facts: { form: 'FA(3)', sellerNip: SELLER, issuerNip: SELLER, number: 'FV/1', kind: 'VAT' },
    });
  });

  it.each(['utf16.xml', 'windows-1250.xml', 'doctype.xml', 'nip-with-prefix.xml'])('survive %s', (name) => {
    expect(inspect(fixture(name)).facts).toMatchObject({
      sellerNip: '1197690766',
      number: expect.stringMatching(/2026$/),
    });
  });

  it('leave out what was cut short, garbled or is no such fact', () => {
    const xml = sample({ number: 'FV/123' });
    expect(inspect(xml.slice(0, xml.indexOf('FV/123') + 4)).facts).not.toHaveProperty('number');
    expect(inspect(Buffer.from(sample({ number: 'FV/ó' }), 'latin1')).facts).not.toHaveProperty('number');
    expect(inspect(sample({ issueDate: '2026-02-30' })).facts).not.toHaveProperty('issueDate');
  });
});

describe('bytes', () => {
  it('lose a BOM and white space before hashing, and nothing else', () => {
    const result = inspect(`\ufeff\r\n ${sample()}\r\n`);
    expect(Buffer.from(result.bytes).toString()).toBe(`${sample()}\r\n`);
    expect(result.hash).toBe(createHash('sha256').update(result.bytes).digest('base64'));
  });

  it('lose nothing when offline', () => {
    const result = inspect(`\ufeff${sample()}`, { offline: true });
    expect(result).toMatchObject({ defect: { code: 'encoding' }, facts: { number: 'FV/1' } });
    expect(result.bytes.length).toBe(Buffer.byteLength(sample()) + 3);
    expect(verdict(sample(), { offline: true })).toBe('valid');
  });
});

describe('characters', () => {
  const spellings = (point) => [String.fromCodePoint(point), `&#${point};`, `&#x00${point.toString(16)};`];

  it.each([0x7f, 0x80, 0x84, 0x86, 0x9f, 0xfdd0, 0xfdef, 0x1fffe, 0x8ffff, 0x10ffff])('refuses %d', (point) => {
    for (const text of [...spellings(point), `<!--${String.fromCodePoint(point)}-->`]) {
      expect(inspect(inName(text)).defect).toMatchObject({ code: 'forbidden_character', details: { line: 12 } });
    }
  });

  it.each([0x7e, 0x85, 0xa0, 0xbf, 0xfdcf, 0xfdf0, 0xfffd, 0x1fffd, 0x1f600])('allows %d', (point) => {
    for (const text of spellings(point)) expect(verdict(inName(text))).toBe('valid');
  });
});

describe('verdicts', () => {
  const authorised = (nip) =>
    `<PodmiotUpowazniony><DaneIdentyfikacyjne><NIP>${nip}</NIP><Nazwa>N</Nazwa></DaneIdentyfikacyjne>` +
    '<Adres><KodKraju>DE</KodKraju><AdresL1>A</AdresL1></Adres><RolaPU>1</RolaPU></PodmiotUpowazniony>';

  it.each([
    ['markup inside CDATA', inName('<![CDATA[<?pi?> <!DOCTYPE a> &#x81; <!--]]>'), 'valid'],
    ['markup inside a comment', inName('<!-- <?pi?> <!DOCTYPE a> &#x81; <![CDATA[ -->'), 'valid'],
    ['an escaped reference', inName('&amp;#x81;'), 'valid'],
    ['a lower-case encoding name', sample().replace('"UTF-8"', "'utf-8' standalone='yes'"), 'valid'],
    ['a foreign currency and country', sample().replace('>PLN<', '>AED<').replace('>PL<', '>AF<'), 'valid'],
    ['right NIPs of other parties', beforeBody(third(`<IDWew>${BUYER}-00001</IDWew>`) + authorised(BUYER)), 'valid'],
    ['an instruction in a value', inName('<!-- --><?pi?>'), 'processing_instruction'],
    ['an instruction after the root', `${sample()}<?pi?>`, 'processing_instruction'],
    ['an instruction in place of the declaration', sample().replace('<?xml ', '<?xml-x '), 'processing_instruction'],
    ['a DTD after a comment', sample().replace('\n', '<!-- --><!DOCTYPE a SYSTEM "a.dtd">'), 'doctype'],
    ['big-endian UTF-16 with no BOM', Buffer.from(sample(), 'utf16le').swap16(), 'encoding'],
    ['XML 1.1', sample().replace('"1.0"', '"1.1"'), 'not_xml'],
    ['two invoices in one file', sample() + sample(), 'not_xml'],
    ['a bare ampersand', inName('A & B'), 'not_xml'],
    ['a control character', inName('\v'), 'not_xml'],
    ['a trailing NUL', `${sample()}\0`, 'not_xml'],
    ['an undeclared prefix', sample().replace('<Fa>', '<Fa xsi:nil="false">'), 'not_xml'],
    ['a PDF', Buffer.from('%PDF-1.7\n\xe2\xe3', 'latin1'), 'not_xml'],
    ['deep nesting', beforeBody('<a>'.repeat(300) + '</a>'.repeat(300)), 'not_xml'],
    ['no namespace', sample().replace(/ xmlns="[^"]*"/, ''), 'unknown_form'],
    ['an unknown country', sample().replace('>PL<', '>XX<'), 'schema'],
    ['an unknown currency', sample().replace('>PLN<', '>PL<'), 'schema'],
    ['white space before CDATA in a NIP', sample().replace(SELLER, ` <![CDATA[${SELLER}]]>`), 'schema'],
    ["the seller's NIP", sample({ sellerNip: WRONG_NIP }), 'nip_checksum'],
    [
      "a third party's NIP",
      beforeBody(third(`<NIP>${BUYER}</NIP>`) + third(`<NIP>${WRONG_NIP}</NIP>`)),
      'nip_checksum',
    ],
    ['the NIP in an internal id', beforeBody(third(`<IDWew>${WRONG_NIP}-00001</IDWew>`)), 'nip_checksum'],
    ["an authorised party's NIP", beforeBody(authorised(WRONG_NIP)), 'nip_checksum'],
    ['tomorrow', sample({ issueDate: '2027-01-05' }), 'issue_date_future'],
    ['a value in endless pieces', inName('a<!---->'.repeat(1001)), 'too_large'],
  ])('%s', (_, xml, expected) => expect(verdict(xml)).toBe(expected));

  it('take FA(2) everywhere but in production', () => {
    const fa2 = sample()
      .replace('2025/06/25/13775', '2023/06/29/12648')
      .replace('FA (3)', 'FA (2)')
      .replace('<WariantFormularza>3', '<WariantFormularza>2')
      .replace(/<JST>.*<\/GV>/s, '');
    expect(inspect(fa2)).toMatchObject({ kind: 'valid', facts: { form: 'FA(2)' } });
    expect(verdict(fa2, { production: true })).toBe('unknown_form');
  });

  it.each([
    [sample(), 1e6],
    [sample({ attachmentBytes: 5000 }), 3e6],
  ])('hold size to the byte (%#)', (xml, limit) => {
    const full = xml + '\n'.repeat(limit - Buffer.byteLength(xml));
    expect(verdict(full)).toBe('valid');
    expect(inspect(`${full}\n`)).toMatchObject({ defect: { code: 'too_large' }, facts: { number: 'FV/1' } });
  });

  it('name the element and line of each schema problem, up to ten', () => {
    const xml = sample({ lineCount: 50 }).replaceAll('<P_12>23', '<P_12>99');
    const { details } = inspect(xml).defect;
    expect(details).toMatchObject({ element: 'P_12', line: xml.split('<P_12>')[0].split('\n').length });
    expect(details.problems).toHaveLength(10);
  });

  it('refuse an overlong payment link before its pattern is tried', () => {
    const link = (path) =>
      sample().replace('</Platnosc>', `<LinkDoPlatnosci>https://a.pl/${path}?IPKSeF=1230123456789</LinkDoPlatnosci>$&`);
    expect(verdict(link('a'.repeat(478)))).toBe('valid');
    expect(inspect(link('a'.repeat(479))).defect.message).toContain('Shorten it to 512');
  });
});

describe('samples', () => {
  it('are valid, distinct and about 3.4 kB', () => {
    const results = Array.from({ length: 1000 }, (_, seed) => inspect(sample({ seed, buyerNip: undefined })));
    expect(results.filter(({ kind }) => kind !== 'valid')).toEqual([]);
    expect(new Set(results.map(({ hash }) => hash)).size).toBe(1000);
    expect(results.reduce((sum, { bytes }) => sum + bytes.length, 0) / 1e6).toBeCloseTo(3.4, 0);
  });

  it('can carry an attachment that compresses badly', () => {
    const xml = sample({ attachmentBytes: 2_000_000 });
    expect(inspect(xml)).toMatchObject({ kind: 'valid', facts: { hasAttachment: true } });
    expect(gzipSync(xml).length).toBeGreaterThan(1_400_000);
  });
});
