export const SELLER = '5265877635';
export const BUYER = '1111111111';

const ADDRESS = '<Adres><KodKraju>PL</KodKraju><AdresL1>ul. Polna 1</AdresL1></Adres>';
const NOTES =
  '<P_16>2</P_16><P_17>2</P_17><P_18>2</P_18><P_18A>2</P_18A><Zwolnienie><P_19N>1</P_19N></Zwolnienie>' +
  '<NoweSrodkiTransportu><P_22N>1</P_22N></NoweSrodkiTransportu><P_23>2</P_23><PMarzy><P_PMarzyN>1</P_PMarzyN></PMarzy>';
const ATTACHMENT =
  '<Zalacznik><BlokDanych><MetaDane><ZKlucz>k</ZKlucz><ZWartosc>v</ZWartosc></MetaDane></BlokDanych></Zalacznik>';

/** The smallest valid FA(3). */
export function testInvoice(number: string, { seller = SELLER, date = '2026-10-05', attachment = false } = {}): string {
  return `<?xml version="1.0" encoding="UTF-8"?>
<Faktura xmlns="http://crd.gov.pl/wzor/2025/06/25/13775/">
<Naglowek><KodFormularza kodSystemowy="FA (3)" wersjaSchemy="1-0E">FA</KodFormularza>
<WariantFormularza>3</WariantFormularza><DataWytworzeniaFa>2026-10-05T08:00:00Z</DataWytworzeniaFa></Naglowek>
<Podmiot1><DaneIdentyfikacyjne><NIP>${seller}</NIP><Nazwa>Żuraw &amp; Syn</Nazwa></DaneIdentyfikacyjne>${ADDRESS}</Podmiot1>
<Podmiot2><DaneIdentyfikacyjne><NIP>${BUYER}</NIP><Nazwa>Sklep</Nazwa></DaneIdentyfikacyjne><JST>2</JST><GV>2</GV></Podmiot2>
<Fa><KodWaluty>PLN</KodWaluty><P_1>${date}</P_1><P_2>${number}</P_2><P_13_1>100</P_13_1><P_14_1>23</P_14_1>
<P_15>123</P_15><Adnotacje>${NOTES}</Adnotacje><RodzajFaktury>VAT</RodzajFaktury></Fa>${attachment ? ATTACHMENT : ''}
</Faktura>`;
}

export function testInvoices(count: number, prefix = 'FV'): string[] {
  return Array.from({ length: count }, (_, index) => testInvoice(`${prefix}/${index + 1}`));
}
