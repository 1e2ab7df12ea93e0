import { NIP_PATTERN } from '../identifiers.ts';
import type { Form } from './forms.ts';
import { plainMarkup, Tag, tokenOf } from './markup.ts';

/** What is needed to judge an invoice and to know who may see it. */
export interface KeyFacts {
  sellerNip: string;
  buyerNip: string | undefined;
  kind: string;
  invoiceNumber: string;
  issueDate: string;
  isSelfBilled: boolean;
  hasAttachment: boolean;
  /** NIPs and internal ids. */
  thirdParties: readonly string[];
  authorisedNip: string | undefined;
}

export const TAGS = {
  seller: new Tag('Podmiot1'),
  buyer: new Tag('Podmiot2'),
  thirdParty: new Tag('Podmiot3'),
  authorised: new Tag('PodmiotUpowazniony'),
  nip: new Tag('NIP'),
  internalId: new Tag('IDWew'),
  kind: new Tag('RodzajFaktury'),
  selfBilling: new Tag('P_17'),
  attachment: new Tag('Zalacznik'),
};

const NUMBER_AND_DATE = {
  FA: { number: new Tag('P_2'), date: new Tag('P_1') },
  FA_RR: { number: new Tag('P_4C'), date: new Tag('P_4B') },
};

const PEF = {
  number: new Tag('ID'),
  date: new Tag('IssueDate'),
  seller: new Tag('AccountingSupplierParty'),
  buyer: new Tag('AccountingCustomerParty'),
  companyId: new Tag('CompanyID'),
  attachment: new Tag('EmbeddedDocumentBinaryObject'),
};

const NIP = new RegExp(`^${NIP_PATTERN}$`);
const NOBODY: readonly string[] = [];
const SHARED_MAX = 100_000;
const sharedValues = new Map<string, string | undefined>();

/** Millions of records repeat a few NIPs, kinds and dates, so each is decoded and kept once. */
function shared(content: string | undefined): string | undefined {
  // V8 keeps a longer slice as a view of the whole invoice.
  if (content === undefined || content.length > 12) return tokenOf(content);
  const known = sharedValues.get(content);
  if (known !== undefined) return known;
  if (sharedValues.size >= SHARED_MAX) sharedValues.clear();
  const value = tokenOf(content);
  sharedValues.set(content, value);
  return value;
}

/** Undefined when the invoice is of another form, or lacks its seller, kind, number or date. */
export function readKeyFacts(body: Buffer, form: Form): KeyFacts | undefined {
  const text = body.toString('latin1');
  if (!text.includes(form.namespace)) return undefined;
  const family = form.code.value;
  if (family === 'PEF') return complete(readPef(plainMarkup(text), form));
  const mayBePlain = !text.includes('!') || !text.includes('<!');
  return (mayBePlain ? complete(readFa(text, family)) : undefined) ?? complete(readFa(plainMarkup(text), family));
}

function readFa(text: string, family: 'FA' | 'FA_RR'): Partial<KeyFacts> {
  const { number, date } = NUMBER_AND_DATE[family];
  const particularsAt = text.indexOf(family === 'FA' ? 'KodWaluty>' : 'FakturaRR>');
  const parties = particularsAt < 0 ? text : text.slice(0, particularsAt);
  const particulars = particularsAt < 0 ? text : text.slice(particularsAt);
  const thirdParties = TAGS.thirdParty.allIn(parties);
  return {
    sellerNip: shared(TAGS.nip.in(TAGS.seller.in(parties))),
    buyerNip: shared(TAGS.nip.in(TAGS.buyer.in(parties))),
    kind: shared(TAGS.kind.in(particulars)),
    invoiceNumber: tokenOf(number.in(particulars)),
    issueDate: shared(date.in(particulars)),
    isSelfBilled: shared(TAGS.selfBilling.in(particulars)) === '1',
    hasAttachment: TAGS.attachment.in(particulars) !== undefined,
    thirdParties: thirdParties.length === 0 ? NOBODY : thirdParties.flatMap(identifierOf),
    authorisedNip: shared(TAGS.nip.in(TAGS.authorised.in(parties))),
  };
}

function identifierOf(party: string): string | [] {
  return shared(TAGS.nip.in(party) ?? TAGS.internalId.in(party)) ?? [];
}

function readPef(whole: string, form: Form): Partial<KeyFacts> {
  const text = whole.slice(whole.indexOf('</UBLExtensions>') + 1);
  const nipOf = (party: Tag) =>
    PEF.companyId
      .allIn(party.in(text) ?? '')
      .map((id) => tokenOf(id)?.replace(/^PL/, '') ?? '')
      .find((id) => NIP.test(id));
  return {
    sellerNip: nipOf(PEF.seller),
    buyerNip: nipOf(PEF.buyer),
    kind: form.code.systemCode.startsWith('PEF_KOR') ? 'KOR_PEF' : 'VAT_PEF',
    invoiceNumber: tokenOf(PEF.number.in(text)),
    issueDate: shared(PEF.date.in(text)),
    isSelfBilled: false,
    hasAttachment: PEF.attachment.in(text) !== undefined,
    thirdParties: NOBODY,
    authorisedNip: undefined,
  };
}

function complete(facts: Partial<KeyFacts>): KeyFacts | undefined {
  const isComplete =
    facts.kind &&
    facts.invoiceNumber &&
    NIP.test(facts.sellerNip ?? '') &&
    /^\d{4}-\d\d-\d\d$/.test(facts.issueDate ?? '');
  return isComplete ? (facts as KeyFacts) : undefined;
}
