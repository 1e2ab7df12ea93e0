import { isUtf8 } from 'node:buffer';
import { nipOf } from '../auth/context.ts';
import { sha256 } from '../cryptography.ts';
import { hasNipChecksum } from '../identifiers.ts';
import { sessionLimitsOf } from '../limits/session-limits.ts';
import { invoiceStatus, type Status } from '../statuses.ts';
import { warsawDay } from '../time.ts';
import type { World } from '../world.ts';
import type { Delivery, Invoice } from './invoice.ts';
import { type KeyFacts, readKeyFacts } from './key-facts.ts';
import { schemaDefect } from './xsd.ts';

const PROCESSING = invoiceStatus(150);
const PLANE_ENDS = Array.from({ length: 16 }, (_, plane) => (plane + 1).toString(16))
  .map((plane) => `\\u{${plane}fffe}\\u{${plane}ffff}`)
  .join('');
const DISCOURAGED = new RegExp(`[\\x7f-\\x84\\x86-\\x9f\\ufdd0-\\ufdef${PLANE_ENDS}]`, 'u');

/** Adds a file to its session, with no verdict yet. */
export function receive(world: World, delivery: Delivery, body: Buffer, fileName?: string): Invoice {
  const { form, invoices } = delivery.session;
  const invoice: Invoice = {
    delivery,
    ordinal: invoices.length + 1,
    fileName,
    hash: sha256(body),
    body: world.settings.keepBodies ? body : undefined,
    facts: readKeyFacts(body, form),
    defect: undefined,
    status: PROCESSING,
    serial: -1,
    storedAtUs: 0,
  };
  invoices.push(invoice);
  return invoice;
}

/** The first of KSeF's rules that the file breaks by itself. Duplicates are judged later. */
export function defectOf(world: World, { delivery, facts }: Invoice, body: Buffer): Status | undefined {
  const { owner, lane, form } = delivery.session;
  const limits = sessionLimitsOf(world, owner.context.value, lane);
  const bytesMax = 1e6 * (facts?.hasAttachment ? limits.maxInvoiceWithAttachmentSizeInMB : limits.maxInvoiceSizeInMB);
  if (body.length > bytesMax) return invoiceStatus(430, `The file is over ${bytesMax} bytes.`);
  if (body[0] === 0xef || !isUtf8(body)) return invoiceStatus(430, 'The file must be UTF-8 with no BOM.');
  const { xsd, schemaDir } = world.settings;
  if (xsd && schemaDir && form.schemaPath) {
    const defect = textDefect(body.toString()) ?? schemaDefect(body, schemaDir, form.schemaPath) ?? nipDefect(facts);
    if (defect) return defect;
  }
  if (!facts) return invoiceStatus(450, `This is not a ${form.code.systemCode} with a seller, kind, number and date.`);
  return standingDefect(world, delivery, facts);
}

function textDefect(text: string): Status | undefined {
  const encoding = /^<\?xml[^>]*\sencoding\s*=\s*["']([^"']*)/.exec(text)?.[1] ?? 'UTF-8';
  if (encoding.toUpperCase() !== 'UTF-8') return invoiceStatus(430, 'The prolog must name UTF-8.');
  return DISCOURAGED.test(text) ? invoiceStatus(430, 'The file has a forbidden Unicode character.') : undefined;
}

function nipDefect(facts: KeyFacts | undefined): Status | undefined {
  const parties = facts ? [facts.sellerNip, facts.buyerNip, facts.authorisedNip, ...facts.thirdParties] : [];
  const wrong = parties.find((id) => id !== undefined && !hasNipChecksum(id));
  return wrong ? invoiceStatus(450, `The NIP of ${wrong} has a wrong checksum.`) : undefined;
}

function standingDefect(world: World, delivery: Delivery, facts: KeyFacts): Status | undefined {
  const { owner, lane, form } = delivery.session;
  if (facts.issueDate > warsawDay(delivery.receivedAtMs)) return invoiceStatus(450, 'The issue date is in the future.');
  const nip = nipOf(owner.context);
  const buyerIssues = facts.isSelfBilled || form.code.value === 'FA_RR';
  if (nip !== facts.sellerNip && nip !== facts.authorisedNip && !(buyerIssues && nip === facts.buyerNip)) {
    return invoiceStatus(410, `The context ${owner.context.value} may not issue invoices of ${facts.sellerNip}.`);
  }
  if (!facts.hasAttachment || form.code.value === 'PEF') return undefined;
  if (!world.settings.attachmentsAllowed) return invoiceStatus(415, 'The seller has not registered for attachments.');
  if (lane === 'online' && !delivery.correctsHash) return invoiceStatus(415, 'Attachments go by batch only.');
  return undefined;
}
