import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { FA3, loggedIn } from '@ksef-pipeline/simulator/testing/test-caller';
import { BUYER, SELLER, testInvoice, testInvoices } from '@ksef-pipeline/simulator/testing/test-invoice';
import { XmlDocument, XsdValidator } from 'libxml2-wasm';
import { expect, test } from 'vitest';
import { schemaMisfits } from './open-api.ts';
import { referencePath } from './reference-dir.ts';
import { signedLogin } from './signed-login.ts';

const schemaDir = join(import.meta.dirname, '..', '..', 'dist', 'schemas');
const upoSchema = XmlDocument.fromBuffer(readFileSync(referencePath('upo', 'upo-v4-3.xsd')));
const upoValidator = XsdValidator.fromDoc(upoSchema);

function validateUpo(bytes: Buffer) {
  const upo = XmlDocument.fromBuffer(bytes);
  try {
    upoValidator.validate(upo);
  } finally {
    upo.dispose();
  }
}

function template(name: string) {
  const values = {
    nip: SELLER,
    supplier_nip: SELLER,
    buyer_nip: BUYER,
    invoice_number: 'T/1',
    issue_date: '2026-10-05',
  };
  const text = readFileSync(referencePath('templates', `invoice-template-${name}.xml`), 'utf8');
  return text.replace(/^\ufeff/, '').replace(/#(\w+)#/g, (_, key) => values[key] ?? '1');
}

async function metadata({ caller, clock }, subjectType = 'Subject1') {
  clock.atMs += 1000;
  const filters = {
    subjectType,
    dateRange: { dateType: 'Invoicing', from: new Date(clock.atMs - 60_000).toISOString() },
  };
  const { invoices } = (await caller.call('POST /invoices/query/metadata?pageSize=250', filters)).json;
  expect(invoices.flatMap((invoice) => schemaMisfits('InvoiceMetadata', invoice))).toEqual([]);
  return invoices;
}

test.each([SELLER, `${SELLER}-12345`, `${SELLER}-ATU12345678`, 'a certificate'])(
  'the UPOs of %s fit the schema',
  async (who) => {
    const { caller } = await loggedIn({ upoPageSize: 2, clock: { nowMs: () => Date.now() } });
    const isSigned = who === 'a certificate';
    const login = isSigned ? caller.finishLogin((await signedLogin(caller)).json) : caller.logIn({ context: who });
    expect(await login).toBe(200);
    const session = await caller.sendBatch([...testInvoices(2), testInvoice('&lt;ż&gt; &amp; "3"')]);
    const pages = (await caller.session(session)).upo.pages.map(({ downloadUrl }) => downloadUrl);
    const links = [...pages, ...(await caller.list(session)).map(({ upoDownloadUrl }) => upoDownloadUrl)];
    expect(links).toHaveLength(5);
    for (const link of links) {
      const { body } = await caller.call(`GET ${link}`);
      expect(() => validateUpo(body)).not.toThrow();
      expect(() => validateUpo(Buffer.from(body.toString().replaceAll('TrybWysylki', 'Tryb')))).toThrow();
    }
  },
);

test("of the Ministry's 26 examples, 12 are accepted and 14 are duplicates", async () => {
  const setup = await loggedIn({ schemaDir });
  const folder = referencePath('invoices');
  setup.clock.atMs = Date.parse('2027-01-01T00:00:00Z');
  await setup.caller.logIn({ context: '9999999999' });
  await setup.caller.sendBatch(readdirSync(folder).map((name) => readFileSync(join(folder, name), 'utf8')));
  expect(setup.simulator.failed().map(({ code }) => code)).toEqual(Array(14).fill(440));
  expect(await metadata(setup)).toHaveLength(12);
});

test.each([
  ['fa-3-with-attachment', 'batch', FA3, { invoiceType: 'Vat', hasAttachment: true }],
  [
    'fa-rr-1',
    'batch',
    { systemCode: 'FA_RR (1)', schemaVersion: '1-1E', value: 'FA_RR' },
    { invoiceType: 'VatRr', grossAmount: 2140 },
  ],
  ['fa-3-pef', 'online', { systemCode: 'PEF (3)', schemaVersion: '2-1', value: 'PEF' }, { invoiceType: 'VatPef' }],
  [
    'fa-3-pef-correction',
    'online',
    { systemCode: 'PEF_KOR (3)', schemaVersion: '2-1', value: 'PEF' },
    { invoiceType: 'KorPef' },
  ],
])('the template %s is accepted by %s', async (name, lane, formCode, expected) => {
  const setup = await loggedIn({ schemaDir });
  const { caller } = setup;
  if (lane === 'batch') await caller.sendBatch([template(name)], { request: { formCode } });
  else await caller.send(await caller.openOnline(formCode), template(name));
  expect(setup.simulator.failed()).toEqual([]);
  expect(await metadata(setup)).toMatchObject([
    { invoiceNumber: expect.stringContaining('T/1'), seller: { nip: SELLER }, ...expected },
  ]);
});

test.each([
  ['nothing wrong', 200, (xml) => xml],
  ['an element out of place', 450, (xml) => xml.replace('<P_15>', '<P_99/><P_15>')],
  ['a wrong NIP checksum', 450, (xml) => xml.replace(BUYER, '1111111112')],
  ['a tag left open', 430, (xml) => xml.replace('</Fa>', '')],
  ['a processing instruction', 430, (xml) => xml.replace('<Fa>', '<?x?><Fa>')],
  ['a DTD', 430, (xml) => xml.replace('<Faktura', '<!DOCTYPE Faktura><Faktura')],
  ['a forbidden character', 430, (xml) => xml.replace('Sklep', 'Sklep\u{1fffe}')],
  ['another encoding in its prolog', 430, (xml) => xml.replace('UTF-8', 'ISO-8859-2')],
])('with the schemas, an invoice with %s ends as %i', async (_, code, edit) => {
  const { caller } = await loggedIn({ schemaDir });
  expect(await caller.list(await caller.sendBatch([edit(testInvoice('1'))]))).toMatchObject([{ status: { code } }]);
});
