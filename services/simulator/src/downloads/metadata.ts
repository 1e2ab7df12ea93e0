import type { Form } from '../invoices/forms.ts';
import { modeOf, type StoredInvoice } from '../invoices/invoice.ts';
import { TAGS } from '../invoices/key-facts.ts';
import { plainMarkup, Tag, tokenOf } from '../invoices/markup.ts';
import type { Registry } from '../invoices/registry.ts';
import { preciseTimestamp, timestamp } from '../time.ts';

const NAME = new Tag('Nazwa');
const EU_COUNTRY = new Tag('KodUE');
const EU_NUMBER = new Tag('NrVatUE');
const OTHER_ID = new Tag('NrID');
const ROLE = new Tag('Rola');
const AUTHORISED_ROLE = new Tag('RolaPU');

const AMOUNTS = {
  FA: { net: /<P_13_[\d_]+>([^<]*)/g, vat: /<P_14_\d>([^<]*)/g, gross: /<P_15>([^<]*)/g },
  FA_RR: { net: /<P_11_1>([^<]*)/g, vat: /<P_11_2>([^<]*)/g, gross: /<P_12_1>([^<]*)/g },
  PEF: {
    net: /<TaxExclusiveAmount>([^<]*)/g,
    vat: /<TaxTotal>\s*<TaxAmount>([^<]*)/g,
    gross: /<TaxInclusiveAmount>([^<]*)/g,
  },
};

interface Party {
  identifier: { type: string; value?: string };
  name?: string;
}

export interface Metadata {
  ksefNumber: string;
  invoiceNumber: string;
  issueDate: string;
  invoicingDate: string;
  acquisitionDate: string;
  permanentStorageDate: string;
  seller: { nip: string; name?: string };
  buyer: Party;
  netAmount: number;
  grossAmount: number;
  vatAmount: number;
  currency: string;
  invoicingMode: string;
  invoiceType: string;
  formCode: Form['code'];
  isSelfInvoicing: boolean;
  hasAttachment: boolean;
  invoiceHash: string;
  hashOfCorrectedInvoice?: string;
  thirdSubjects: (Party & { role: number })[];
  authorizedSubject?: { nip: string; name?: string; role: number };
}

/** Names, amounts and currency are read from the body now, so that sending does not pay for them. */
export function metadataOf(registry: Registry, invoice: StoredInvoice): Metadata {
  const { facts, delivery } = invoice;
  const formCode = delivery.session.form.code;
  const text = plainMarkup(invoice.body?.toString('latin1') ?? '');
  const amounts = AMOUNTS[formCode.value];
  const authorised = TAGS.authorised.in(text);
  return {
    ksefNumber: registry.numberOf(invoice),
    invoiceNumber: facts.invoiceNumber,
    issueDate: facts.issueDate,
    invoicingDate: timestamp(delivery.receivedAtMs),
    acquisitionDate: timestamp(delivery.decidedAtMs),
    permanentStorageDate: preciseTimestamp(invoice.storedAtUs),
    seller: { nip: facts.sellerNip, name: tokenOf(NAME.in(TAGS.seller.in(text))) },
    buyer: partyOf(TAGS.buyer.in(text), facts.buyerNip),
    netAmount: sumOf(text, amounts.net),
    grossAmount: sumOf(text, amounts.gross),
    vatAmount: sumOf(text, amounts.vat),
    currency: /<(?:KodWaluty|DocumentCurrencyCode)>\s*([A-Z]{3})/.exec(text)?.[1] ?? 'PLN',
    invoicingMode: modeOf(invoice),
    invoiceType: facts.kind.toLowerCase().replace(/(?:^|_)(.)/g, (_, initial: string) => initial.toUpperCase()),
    formCode,
    isSelfInvoicing: facts.isSelfBilled,
    hasAttachment: facts.hasAttachment,
    invoiceHash: invoice.hash,
    hashOfCorrectedInvoice: delivery.correctsHash,
    thirdSubjects: TAGS.thirdParty
      .allIn(text)
      .map((party) => ({ ...partyOf(party), role: Number(ROLE.in(party) ?? 0) })),
    authorizedSubject: facts.authorisedNip
      ? {
          nip: facts.authorisedNip,
          name: tokenOf(NAME.in(authorised)),
          role: Number(AUTHORISED_ROLE.in(authorised) ?? 0),
        }
      : undefined,
  };
}

function partyOf(party: string | undefined, nip = tokenOf(TAGS.nip.in(party))): Party {
  const euNumber = tokenOf(EU_NUMBER.in(party));
  const identifiers = {
    Nip: nip,
    InternalId: tokenOf(TAGS.internalId.in(party)),
    VatUe: euNumber && `${tokenOf(EU_COUNTRY.in(party))}${euNumber}`,
    Other: tokenOf(OTHER_ID.in(party)),
  };
  const [type, value] = Object.entries(identifiers).find(([, found]) => found) ?? ['None'];
  return { identifier: { type, value }, name: tokenOf(NAME.in(party)) };
}

function sumOf(text: string, amounts: RegExp): number {
  let cents = 0;
  for (const [, amount] of text.matchAll(amounts)) cents += Math.round(100 * Number(amount)) || 0;
  return cents / 100;
}
