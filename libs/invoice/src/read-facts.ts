import type { InvoiceFacts } from './facts.ts';
import type { FormLayout } from './forms.ts';
import { child, type Element, firstChild, lineOf, localName, nextSibling, seek, tokenOf } from './xml-tree.ts';

interface PartyNip {
  party: string;
  /** `NIP`, or `IDWew` for the NIP that begins an internal id. */
  element: string;
  nip: string;
  line: number;
}

/** In a tree that fails its schema, a fact may be empty or any text. */
export interface Reading {
  facts: InvoiceFacts;
  nips: PartyNip[];
  dateLine: number;
}

const PARTIES = new Set(['Podmiot1', 'Podmiot2', 'Podmiot3', 'PodmiotUpowazniony']);
const NIP_LENGTH = 10;

function identifierOf(party: Element): Element {
  return firstChild(child(party, 'DaneIdentyfikacyjne'));
}

function partyNip(party: string, identifier: Element): PartyNip | undefined {
  const element = identifier ? localName(identifier) : '';
  if (element !== 'NIP' && element !== 'IDWew') return undefined;
  const value = tokenOf(identifier);
  return { party, element, nip: element === 'NIP' ? value : value.slice(0, NIP_LENGTH), line: lineOf(identifier) };
}

function foreignId(identifier: Element): string | null {
  const euVat = tokenOf(seek(identifier, 'KodUE')) + tokenOf(seek(identifier, 'NrVatUE'));
  return euVat || tokenOf(seek(identifier, 'NrID')) || null;
}

function unreferencedOriginals(kind: Element): string[] {
  const numbers: string[] = [];
  const name = 'DaneFaKorygowanej';
  for (let original = seek(kind, name); original; original = seek(nextSibling(original), name)) {
    if (!child(original, 'NrKSeFFaKorygowanej')) numbers.push(tokenOf(child(original, 'NrFaKorygowanej')));
  }
  return numbers;
}

function readSections(root: Element, layout: FormLayout) {
  const sections = { nips: [] as PartyNip[], buyer: 0, body: 0, hasAttachment: false };
  for (let section = firstChild(root); section; section = nextSibling(section)) {
    const name = localName(section);
    if (name === layout.body) sections.body = section;
    else if (name === 'Zalacznik') sections.hasAttachment = true;
    else if (PARTIES.has(name)) {
      const identifier = identifierOf(section);
      const nip = partyNip(name, identifier);
      if (nip) sections.nips.push(nip);
      if (name === 'Podmiot2') sections.buyer = identifier;
    }
  }
  return sections;
}

/** Visits only the few elements that it needs, and goes by local names: the schema vouches for their namespace. */
export function readFacts(root: Element, layout: FormLayout): Reading {
  const { nips, buyer, body, hasAttachment } = readSections(root, layout);
  const sellerNip = nips.find(({ party }) => party === 'Podmiot1')?.nip ?? '';
  const buyerNip = nips.find(({ party }) => party === 'Podmiot2')?.nip ?? null;
  const date = child(body, layout.dateElement);
  const number = seek(date || firstChild(body), layout.numberElement);
  const rest = number || firstChild(body);
  const annotations = layout.form === 'FA_RR(1)' ? 0 : seek(rest, 'Adnotacje');
  const kindElement = seek(annotations || rest, 'RodzajFaktury');
  const kind = tokenOf(kindElement);
  const buyerIssues = layout.form === 'FA_RR(1)' || Number(tokenOf(child(annotations, 'P_17'))) === 1;
  const facts: InvoiceFacts = {
    form: layout.form,
    sellerNip,
    buyerNip,
    buyerId: buyerNip ?? foreignId(buyer),
    issuerNip: buyerIssues ? (buyerNip ?? sellerNip) : sellerNip,
    kind,
    number: tokenOf(number),
    issueDate: tokenOf(date),
    hasAttachment,
    correctsUnreferenced: kind.startsWith('KOR') ? unreferencedOriginals(kindElement) : [],
  };
  return { facts, nips, dateLine: date && lineOf(date) };
}
