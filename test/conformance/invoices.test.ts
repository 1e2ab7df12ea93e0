import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { createInspector } from '@ksef-pipeline/invoice/inspect';
import { sampleNip } from '@ksef-pipeline/invoice/samples';
import { XMLParser } from 'fast-xml-parser';
import { expect, it } from 'vitest';
import { referencePath } from './reference-dir.ts';

const RULES = { today: '2027-01-04', offline: false, production: true, bytesMax: 1e6, bytesMaxWithAttachment: 3e6 };
const [SELLER, BUYER] = [sampleNip(1), sampleNip(2)];
const PLACEHOLDERS = { nip: SELLER, supplier_nip: SELLER, buyer_nip: BUYER, invoice_number: 'N/1' };
const inspect = createInspector(fileURLToPath(new URL('../../dist/schemas', import.meta.url)));
const examples = readdirSync(referencePath('invoices')).map((name) => [
  name,
  readFileSync(referencePath('invoices', name)),
]);

function template(name) {
  const text = readFileSync(referencePath('templates', `invoice-template-${name}.xml`), 'utf8');
  return inspect(Buffer.from(text.replace(/#(\w+)#/g, (_, key) => PLACEHOLDERS[key] ?? 'x')), RULES);
}

it.each(examples)('%s is valid, with the facts that another parser finds', (_, bytes) => {
  const { Podmiot1, Podmiot2, Fa } = new XMLParser({ parseTagValue: false, removeNSPrefix: true }).parse(bytes).Faktura;
  const originals = [Fa.DaneFaKorygowanej ?? []].flat();
  const { defect, facts } = inspect(bytes, RULES);
  expect(defect).toBeUndefined();
  expect(facts).toMatchObject({
    form: 'FA(3)',
    sellerNip: Podmiot1.DaneIdentyfikacyjne.NIP,
    buyerNip: Podmiot2.DaneIdentyfikacyjne.NIP ?? null,
    kind: Fa.RodzajFaktury,
    number: Fa.P_2,
    issueDate: Fa.P_1,
    correctsUnreferenced: originals.filter((original) => original.NrKSeFN).map((original) => original.NrFaKorygowanej),
  });
});

it('the 26 examples have 12 duplicate keys', () => {
  const keys = examples
    .map(([, bytes]) => inspect(bytes, RULES).facts)
    .map((f) => `${f.sellerNip} ${f.kind} ${f.number}`);
  expect([keys.length, new Set(keys).size]).toEqual([26, 12]);
});

it('the FA_RR template is valid, and issued by the buyer', () => {
  expect(template('fa-rr-1')).toMatchObject({
    kind: 'valid',
    facts: { form: 'FA_RR(1)', sellerNip: SELLER, issuerNip: BUYER, number: 'N/1', kind: 'VAT_RR' },
  });
});

it('the attachment template is valid', () => {
  expect(template('fa-3-with-attachment')).toMatchObject({ kind: 'valid', facts: { hasAttachment: true } });
});

it.each(['fa-3-pef', 'fa-3-pef-correction', 'fa-3-pef-with-attachment'])('%s is refused by name', (name) => {
  expect(template(name).defect).toMatchObject({ code: 'unknown_form', message: expect.stringContaining('PEF') });
});
