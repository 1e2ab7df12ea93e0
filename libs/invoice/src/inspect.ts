import { hash } from 'node:crypto';
import { clip } from './clip.ts';
import { declarationOf, encodingDefect, paddingBytes } from './encoding-check.ts';
import type { Defect, Inspection, InspectionRules, InvoiceFacts } from './facts.ts';
import { FA2_IN_PRODUCTION, type FormLayout, layoutOf, unknownForm } from './forms.ts';
import { isPlain, markupDefect } from './markup-check.ts';
import { isValidNip } from './nip.ts';
import { type Reading, readFacts } from './read-facts.ts';
import { plausibleFacts, salvageFacts } from './salvage-facts.ts';
import { createSchemaCheck } from './schema-check.ts';
import type { XmlProblem } from './xml-problems.ts';
import { lineOf, localName, namespaceOf, type Tree, withTree } from './xml-tree.ts';

type SchemaCheck = ReturnType<typeof createSchemaCheck>;

/** A defect with no facts was found before there was a tree to read them from. */
type Verdict = { defect?: undefined; facts: InvoiceFacts } | { defect: Defect; facts?: Partial<InvoiceFacts> };

const PADDED_OFFLINE: Defect = {
  code: 'encoding',
  message:
    'Line 1: A BOM or white space comes before the document. It cannot be dropped from an offline invoice, since ' +
    'its QR code may carry the hash of these bytes. Write the invoice without it.',
  details: { line: 1 },
};

const SYNTAX_HINTS: [RegExp, string][] = [
  [/EntityRef|^Entity /, 'Write & as &amp;, and use no HTML entities.'],
  [/Premature end|Couldn't find end|not terminated|not finished/, 'The file may have been cut short.'],
  [/invalid (xml)?Char value|out of allowed range/, 'Remove the control character.'],
  [/invalid element name/, 'Write < in text as &lt;.'],
  [/Extra content/, 'Send one invoice at a time, with nothing after it.'],
];

function syntaxDefect({ line, message }: XmlProblem): Defect {
  const cause = clip(message.replace(/(?:\n|, use XML_PARSE_HUGE).*/s, ''), 200);
  const hint =
    SYNTAX_HINTS.find(([symptom]) => symptom.test(cause))?.[1] ?? 'Correct it, and check that the file is whole.';
  return { code: 'not_xml', message: `Line ${line} is not well-formed XML: ${cause}. ${hint}`, details: { line } };
}

function sizeDefect(sizeBytes: number, limitBytes: number, rules: InspectionRules): Defect | undefined {
  if (sizeBytes <= limitBytes) return undefined;
  const limits = `KSeF takes ${rules.bytesMax}, or ${rules.bytesMaxWithAttachment} with an attachment`;
  return {
    code: 'too_large',
    message: `The invoice has ${sizeBytes} bytes; ${limits}. Split it, or write it without indentation.`,
    details: { size_bytes: sizeBytes, limit_bytes: limitBytes },
  };
}

function nipDefect({ nips }: Reading): Defect | undefined {
  const wrong = nips.find(({ nip }) => !isValidNip(nip));
  if (!wrong) return undefined;
  const { party, element, nip, line } = wrong;
  return {
    code: 'nip_checksum',
    message: `Line ${line}: The NIP ${nip} in ${party}/${element} has a wrong check digit. Look for a typing error.`,
    details: { line, party, element, nip },
  };
}

function dateDefect({ facts, dateLine: line }: Reading, layout: FormLayout, today: string): Defect | undefined {
  if (facts.issueDate <= today) return undefined;
  const problem = `The issue date ${facts.issueDate} in ${layout.dateElement} is after today in Warsaw (${today}).`;
  return {
    code: 'issue_date_future',
    message: `Line ${line}: ${problem} Correct it, or send the invoice on that day.`,
    details: { line, issue_date: facts.issueDate, today },
  };
}

function judgeTree(tree: Tree, sizeBytes: number, rules: InspectionRules, checkSchema: SchemaCheck): Verdict {
  const { root, problems } = tree;
  if (problems[0] || !root) return { defect: syntaxDefect(problems[0] ?? { line: 1, message: 'No root element' }) };
  const name = localName(root);
  const namespace = namespaceOf(root);
  const layout = layoutOf(name, namespace);
  if (!layout) return { defect: unknownForm(clip(name, 60), clip(namespace, 120), lineOf(root)), facts: {} };
  const reading = readFacts(root, layout);
  const { facts } = reading;
  const defect =
    (rules.production && layout.form === 'FA(2)' ? FA2_IN_PRODUCTION : undefined) ??
    sizeDefect(sizeBytes, facts.hasAttachment ? rules.bytesMaxWithAttachment : rules.bytesMax, rules) ??
    checkSchema(tree, layout) ??
    nipDefect(reading) ??
    dateDefect(reading, layout, rules.today);
  return defect ? { defect, facts: plausibleFacts(facts) } : { facts };
}

function judge(document: Buffer, rules: InspectionRules, checkSchema: SchemaCheck): Verdict {
  const oversize = sizeDefect(document.length, Math.max(rules.bytesMax, rules.bytesMaxWithAttachment), rules);
  if (oversize) return { defect: oversize };
  const declaration = declarationOf(document);
  const plain = isPlain(document, declaration.length);
  const defect =
    encodingDefect(document, declaration) ??
    (plain ? undefined : markupDefect(document.toString(), declaration.length));
  if (defect) return { defect };
  return withTree(document, plain ? 'plain' : 'exact', (tree) => judgeTree(tree, document.length, rules, checkSchema));
}

/**
 * Applies every rule of KSeF's that needs no network. `schemaDir` is what `infra/build/schemas.mjs` writes.
 * An inspection's `bytes` are a view of the input, less any BOM or white space before the document.
 */
export function createInspector(schemaDir: string): (input: Uint8Array, rules: InspectionRules) => Inspection {
  const checkSchema = createSchemaCheck(schemaDir);
  return (input, rules) => {
    const padding = paddingBytes(input);
    const document = Buffer.from(input.buffer, input.byteOffset + padding, input.length - padding);
    const keepsPadding = rules.offline && padding > 0 && document.length > 0;
    const bytes = keepsPadding ? input : document;
    const digest = hash('sha256', bytes, 'base64');
    const verdict: Verdict = keepsPadding ? { defect: PADDED_OFFLINE } : judge(document, rules, checkSchema);
    if (!verdict.defect) return { kind: 'valid', bytes, hash: digest, facts: verdict.facts };
    const facts = verdict.facts ?? salvageFacts(document);
    return { kind: 'invalid', bytes, hash: digest, defect: verdict.defect, facts };
  };
}
