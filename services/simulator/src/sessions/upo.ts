import { type Delivery, modeOf, type StoredInvoice } from '../invoices/invoice.ts';
import { escapeXml } from '../invoices/markup.ts';
import type { Registry } from '../invoices/registry.ts';
import { timestamp } from '../time.ts';
import type { Session } from './session.ts';

const CONTEXT_ELEMENTS = { Nip: 'Nip', InternalId: 'IdWewnetrzny', NipVatUe: 'IdZlozonyVatUE' };
const PROOF_ELEMENTS = { token: 'NumerReferencyjnyTokenaKSeF', certificate: 'SkrotDokumentuUwierzytelniajacego' };

interface UpoPage {
  number: number;
  pageCount: number;
  firstDocument: number;
  documentCount: number;
}

function element(name: string, content: string | number): string {
  return `<${name}>${content}</${name}>`;
}

/** A page of a session's UPO, or with no `page` the UPO of one invoice. */
export function writeUpo(registry: Registry, session: Session, invoices: StoredInvoice[], page?: UpoPage): Buffer {
  const head = Buffer.from(headOf(session, page && descriptionOf(page, invoices.length)));
  const documents: Buffer[] = [];
  // In slices, so that the text dies young and never has to be copied by the garbage collector.
  for (let start = 0; start < invoices.length; start += 100) {
    documents.push(Buffer.from(documentsOf(registry, invoices.slice(start, start + 100))));
  }
  return Buffer.concat([head, ...documents, Buffer.from('</Potwierdzenie>')]);
}

function headOf({ reference, owner, form }: Session, description = ''): string {
  const context = element('IdKontekstu', element(CONTEXT_ELEMENTS[owner.context.type], owner.context.value));
  return `<?xml version="1.0" encoding="utf-8"?>
<Potwierdzenie xmlns="http://upo.schematy.mf.gov.pl/KSeF/v4-3">
\t<NazwaPodmiotuPrzyjmujacego>Ministerstwo Finansów</NazwaPodmiotuPrzyjmujacego>
\t<NumerReferencyjnySesji>${reference}</NumerReferencyjnySesji>
\t<Uwierzytelnienie>${context}${element(PROOF_ELEMENTS[owner.kind], owner.proof)}</Uwierzytelnienie>${description}
\t<NazwaStrukturyLogicznej>${form.structure}</NazwaStrukturyLogicznej>
\t<KodFormularza>${form.code.systemCode}</KodFormularza>
`;
}

function descriptionOf(page: UpoPage, documentsOnPage: number): string {
  const fields = [
    element('Strona', page.number),
    element('LiczbaStron', page.pageCount),
    element('ZakresDokumentowOd', page.firstDocument),
    element('ZakresDokumentowDo', page.firstDocument + documentsOnPage - 1),
    element('CalkowitaLiczbaDokumentow', page.documentCount),
  ];
  return `\n\t${element('OpisPotwierdzenia', fields.join(''))}`;
}

function documentsOf(registry: Registry, invoices: StoredInvoice[]): string {
  let delivery: Delivery | undefined;
  let dates = '';
  let text = '';
  for (const invoice of invoices) {
    if (invoice.delivery !== delivery) {
      delivery = invoice.delivery;
      dates = [
        element('DataPrzeslaniaDokumentu', timestamp(delivery.receivedAtMs)),
        element('DataNadaniaNumeruKSeF', timestamp(delivery.decidedAtMs)),
      ].join('\n\t\t');
    }
    text += `\t<Dokument>
\t\t<NipSprzedawcy>${invoice.facts.sellerNip}</NipSprzedawcy>
\t\t<NumerKSeFDokumentu>${registry.numberOf(invoice)}</NumerKSeFDokumentu>
\t\t<NumerFaktury>${escapeXml(invoice.facts.invoiceNumber)}</NumerFaktury>
\t\t<DataWystawieniaFaktury>${invoice.facts.issueDate}</DataWystawieniaFaktury>
\t\t${dates}
\t\t<SkrotDokumentu>${invoice.hash}</SkrotDokumentu>
\t\t<TrybWysylki>${modeOf(invoice)}</TrybWysylki>
\t</Dokument>
`;
  }
  return text;
}
