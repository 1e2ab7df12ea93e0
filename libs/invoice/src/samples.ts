import { createHash } from 'node:crypto';
import { nipCheckDigit } from './nip.ts';
import { companyName, type Draw, digits, pick, productName, seededDraw, street, town } from './sample-words.ts';

export interface SampleOptions {
  /** The same options always give the same text; another seed gives other content under the same number. */
  seed: number;
  sellerNip: string;
  number: string;
  /** YYYY-MM-DD. */
  issueDate: string;
  /** Drawn from the seed when absent; null for a consumer. */
  buyerNip?: string | null;
  selfBilling?: boolean;
  /** Makes it a correcting invoice (`KOR`), which names the original's KSeF number only if given one. */
  corrects?: { number: string; issueDate?: string; ksefNumber?: string };
  /** Adds an attachment of about this size (up to 5 MB), which gzip shrinks by only a quarter. */
  attachmentBytes?: number;
  /** Drawn from the seed when absent. */
  lineCount?: number;
}

const LINE_COUNTS = [1, 1, 1, 2, 2, 2, 3, 3, 4, 4, 5, 6, 7, 9, 12, 20];
const UNITS = ['szt.', 'szt.', 'kg', 'opak.', 'm'];
const VAT_PERCENT = 23;
const PARAGRAPH_CHARACTERS = 512;
const PARAGRAPHS_PER_BLOCK = 10;

/** A NIP with a right checksum. */
export function sampleNip(seed: number): string {
  const draw = seededDraw(seed);
  for (;;) {
    const head = `${1 + draw(9)}${1 + draw(9)}${digits(draw, 7)}`;
    const check = nipCheckDigit(head);
    if (check < 10) return `${head}${check}`;
  }
}

function escapeText(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}

function zloty(grosze: number): string {
  return (grosze / 100).toFixed(2);
}

function party(draw: Draw, nip: string | null): string {
  return `
    <DaneIdentyfikacyjne>
      ${nip === null ? '<BrakID>1</BrakID>' : `<NIP>${nip}</NIP>`}
      <Nazwa>${companyName(draw)}</Nazwa>
    </DaneIdentyfikacyjne>
    <Adres>
      <KodKraju>PL</KodKraju>
      <AdresL1>${street(draw)}</AdresL1>
      <AdresL2>${town(draw)}</AdresL2>
    </Adres>`;
}

function lines(draw: Draw, count: number): { xml: string; netGrosze: number } {
  let xml = '';
  let netGrosze = 0;
  for (let line = 1; line <= count; line++) {
    const quantity = 1 + draw(12);
    const priceGrosze = 99 + draw(50_000);
    netGrosze += quantity * priceGrosze;
    xml += `
    <FaWiersz>
      <NrWierszaFa>${line}</NrWierszaFa>
      <P_7>${productName(draw)}</P_7>
      <Indeks>SKU-${digits(draw, 7)}</Indeks>
      <GTIN>590${digits(draw, 5)}${digits(draw, 5)}</GTIN>
      <P_8A>${pick(draw, UNITS)}</P_8A>
      <P_8B>${quantity}</P_8B>
      <P_9A>${zloty(priceGrosze)}</P_9A>
      <P_11>${zloty(quantity * priceGrosze)}</P_11>
      <P_12>${VAT_PERCENT}</P_12>
    </FaWiersz>`;
  }
  return { xml, netGrosze };
}

function kind({ corrects, issueDate }: SampleOptions): string {
  if (!corrects) return '<RodzajFaktury>VAT</RodzajFaktury>';
  const reference = corrects.ksefNumber
    ? `<NrKSeF>1</NrKSeF><NrKSeFFaKorygowanej>${corrects.ksefNumber}</NrKSeFFaKorygowanej>`
    : '<NrKSeFN>1</NrKSeFN>';
  return `<RodzajFaktury>KOR</RodzajFaktury>
    <PrzyczynaKorekty>Błędna ilość towaru</PrzyczynaKorekty>
    <DaneFaKorygowanej>
      <DataWystFaKorygowanej>${corrects.issueDate ?? issueDate}</DataWystFaKorygowanej>
      <NrFaKorygowanej>${escapeText(corrects.number)}</NrFaKorygowanej>
      ${reference}
    </DaneFaKorygowanej>`;
}

function attachment(seed: number, sizeBytes: number): string {
  const noise = createHash('shake128', { outputLength: sizeBytes }).update(String(seed)).digest('base64');
  let xml = '';
  while (xml.length < sizeBytes) {
    xml += '<BlokDanych><MetaDane><ZKlucz>Odczyt</ZKlucz><ZWartosc>licznik</ZWartosc></MetaDane><Tekst>';
    let paragraphs = 0;
    do xml += `<Akapit>${noise.slice(xml.length, xml.length + PARAGRAPH_CHARACTERS) || 'koniec'}</Akapit>`;
    while (++paragraphs < PARAGRAPHS_PER_BLOCK && xml.length < sizeBytes);
    xml += '</Tekst></BlokDanych>\n';
  }
  return `\n  <Zalacznik>${xml}</Zalacznik>`;
}

/** A valid FA(3) invoice between made-up companies, about 3.4 kB on average. */
export function sampleInvoice(options: SampleOptions): string {
  const { seed, sellerNip, issueDate, buyerNip = sampleNip(seed + 0x5bd1e995) } = options;
  const draw = seededDraw(seed);
  const sold = lines(draw, options.lineCount ?? pick(draw, LINE_COUNTS));
  const vatGrosze = Math.round((sold.netGrosze * VAT_PERCENT) / 100);
  return `<?xml version="1.0" encoding="UTF-8"?>
<Faktura xmlns="http://crd.gov.pl/wzor/2025/06/25/13775/">
  <Naglowek>
    <KodFormularza kodSystemowy="FA (3)" wersjaSchemy="1-0E">FA</KodFormularza>
    <WariantFormularza>3</WariantFormularza>
    <DataWytworzeniaFa>${issueDate}T0${draw(10)}:${10 + draw(50)}:${10 + draw(50)}Z</DataWytworzeniaFa>
    <SystemInfo>Kasa ${1 + draw(300)}</SystemInfo>
  </Naglowek>
  <Podmiot1>${party(seededDraw(Number(sellerNip)), sellerNip)}
  </Podmiot1>
  <Podmiot2>${party(draw, buyerNip)}
    <DaneKontaktowe>
      <Email>biuro${digits(draw, 6)}@example.com</Email>
    </DaneKontaktowe>
    <NrKlienta>${digits(draw, 8)}</NrKlienta>
    <JST>2</JST>
    <GV>2</GV>
  </Podmiot2>
  <Fa>
    <KodWaluty>PLN</KodWaluty>
    <P_1>${issueDate}</P_1>
    <P_2>${escapeText(options.number)}</P_2>
    <P_13_1>${zloty(sold.netGrosze)}</P_13_1>
    <P_14_1>${zloty(vatGrosze)}</P_14_1>
    <P_15>${zloty(sold.netGrosze + vatGrosze)}</P_15>
    <Adnotacje>
      <P_16>2</P_16>
      <P_17>${options.selfBilling ? 1 : 2}</P_17>
      <P_18>2</P_18>
      <P_18A>2</P_18A>
      <Zwolnienie><P_19N>1</P_19N></Zwolnienie>
      <NoweSrodkiTransportu><P_22N>1</P_22N></NoweSrodkiTransportu>
      <P_23>2</P_23>
      <PMarzy><P_PMarzyN>1</P_PMarzyN></PMarzy>
    </Adnotacje>
    ${kind(options)}${sold.xml}
    <Platnosc>
      <Zaplacono>1</Zaplacono>
      <DataZaplaty>${issueDate}</DataZaplaty>
      <FormaPlatnosci>${pick(draw, [1, 2, 6, 7])}</FormaPlatnosci>
    </Platnosc>
  </Fa>${options.attachmentBytes ? attachment(seed, options.attachmentBytes) : ''}
</Faktura>
`;
}

/** Mistakes that producers really make, by the code that inspection gives them. */
const FAULTS = {
  schema: (xml) => xml.replace(/(<P_15>\d+)\./, '$1,'),
  nip_checksum: (xml) =>
    xml.replace(/(<Podmiot2>\s*<DaneIdentyfikacyjne>\s*)<(NIP|BrakID)>.*/, '$1<NIP>1111111112</NIP>'),
  issue_date_future: (xml) => xml.replace(/<P_1>[^<]*/, '<P_1>2049-12-31'),
  processing_instruction: (xml) => xml.replace('\n', '\n<?xml-stylesheet type="text/xsl" href="faktura.xsl"?>\n'),
  forbidden_character: (xml) => xml.replace('<AdresL1>ul. ', '<AdresL1>ul. \u00c5\u0081'),
  encoding: (xml) => xml.replace('UTF-8', 'utf-16'),
  not_xml: (xml) => xml.slice(0, xml.indexOf('<Platnosc>')),
} satisfies Record<string, (xml: string) => string>;

export type SampleFault = keyof typeof FAULTS;

export const SAMPLE_FAULTS = Object.keys(FAULTS) as SampleFault[];

/** `sampleInvoice` with one mistake: `fault`, or one drawn from the seed. */
export function faultyInvoice(options: SampleOptions & { fault?: SampleFault }): string {
  return FAULTS[options.fault ?? pick(seededDraw(options.seed), SAMPLE_FAULTS)](sampleInvoice(options));
}
