import type { InvoiceFacts } from './facts.ts';
import { layoutOf } from './forms.ts';
import { normalizeNip } from './nip.ts';
import { readFacts } from './read-facts.ts';
import { addDays } from './warsaw-time.ts';
import { localName, namespaceOf, withTree } from './xml-tree.ts';

/** The facts come before an invoice's lines, and so within its first bytes. */
const HEAD_BYTES = 200_000;
const ROOT_TAG = /<(?:[\w.-]{1,64}:)?Faktura\s/;
const NUMBER_LENGTH_MAX = 256;

function asNip(text: string): string | undefined {
  const nip = normalizeNip(text);
  return /^\d{10}$/.test(nip) ? nip : undefined;
}

function isDate(text: string): boolean {
  return /^2\d{3}-\d\d-\d\d$/.test(text) && !Number.isNaN(Date.parse(text)) && addDays(text, 0) === text;
}

/** Of facts that no schema vouches for, those that have the shape of one and are therefore safe to store. */
export function plausibleFacts(facts: InvoiceFacts): Partial<InvoiceFacts> {
  const candidates: Partial<InvoiceFacts> = {
    form: facts.form,
    sellerNip: asNip(facts.sellerNip),
    buyerNip: asNip(facts.buyerNip ?? ''),
    buyerId: facts.buyerId && facts.buyerId.length <= 50 ? facts.buyerId : undefined,
    issuerNip: asNip(facts.issuerNip),
    kind: /^[A-Z_]{3,10}$/.test(facts.kind) ? facts.kind : undefined,
    number: facts.number && facts.number.length <= NUMBER_LENGTH_MAX ? facts.number : undefined,
    issueDate: isDate(facts.issueDate) ? facts.issueDate : undefined,
    hasAttachment: facts.hasAttachment,
  };
  return Object.fromEntries(Object.entries(candidates).filter(([, value]) => value !== undefined));
}

/** What can be read of a document that cannot be parsed as it is. Its prolog, and so any DTD, is left out. */
export function salvageFacts(document: Buffer): Partial<InvoiceFacts> {
  const head = document.toString(document[0] === 0xff ? 'utf16le' : 'utf8', 0, HEAD_BYTES);
  const rootAt = head.search(ROOT_TAG);
  if (rootAt < 0) return {};
  return withTree(Buffer.from(head.slice(rootAt)), 'salvage', ({ root }) => {
    const layout = root && layoutOf(localName(root), namespaceOf(root));
    if (!layout) return {};
    const { facts } = readFacts(root, layout);
    // A number that was cut short or patched up could pass for another invoice's.
    const written = facts.number.replaceAll('&', '&amp;');
    const isIntact = head.includes(`>${written}</`) && !written.includes('\ufffd');
    const hasAttachment = facts.hasAttachment || document.includes('Zalacznik>', HEAD_BYTES);
    return plausibleFacts({ ...facts, number: isIntact ? facts.number : '', hasAttachment });
  });
}
