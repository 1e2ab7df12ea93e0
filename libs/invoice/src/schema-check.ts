import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  xmlCleanupInputProvider,
  xmlRegisterInputProvider,
  xmlSchemaFreeParserCtxt,
  xmlSchemaNewDocParserCtxt,
  xmlSchemaNewValidCtxt,
  xmlSchemaParse,
  xmlSchemaSetParserStructuredErrors,
  xmlSchemaSetValidStructuredErrors,
  xmlSchemaValidateDoc,
} from 'libxml2-wasm/lib/libxml2.mjs';
import { XmlBufferInputProvider } from 'libxml2-wasm/lib/utils.mjs';
import { clip } from './clip.ts';
import type { Defect } from './facts.ts';
import type { FormLayout } from './forms.ts';
import { problemHandler, takeProblems, type XmlProblem } from './xml-problems.ts';
import { child, lineOf, parseDocument, type Tree, tokenOf } from './xml-tree.ts';

/** Every form imports its base types from this address; they are read from the schema folder instead. */
const BASE_TYPES_URL = 'http://crd.gov.pl/xml/schematy/dziedzinowe/mf/2022/01/05/eD/DefinicjeTypy/';
const BASE_TYPES_DIR = 'FA/bazowe';
const LIST_UP_TO_POLAND =
  /(<xsd:enumeration value="(?:AF|AED)">.*?)(<xsd:enumeration value="PLN?">.*?<\/xsd:enumeration>)/s;

const LINK_LENGTH_MAX = 512;

const HINTS: [RegExp, string][] = [
  [/'-?[\d ]+,\d+'/, 'Write numbers with a decimal point and no spaces.'],
  [/^Element 'NIP'.* value /, 'Write a NIP as ten digits, with no PL, dashes or spaces.'],
  [/This element is not expected/, 'Add the element that is missing before it, or move or remove this one.'],
  [/atomic type 'TData[TU]?'/, 'Write dates as YYYY-MM-DD.'],
  [/has a length of '0'/, 'Give the element a value, or leave it out if it is optional.'],
];

/** Compiled on first use and kept for the life of the thread, by schema folder and form. */
const validators = new Map<string, Map<FormLayout, number>>();

/**
 * libxml2 tries a type's values in order, and Poland comes late among 250 countries and 180 currencies.
 * Moving it to the front changes no verdict and saves a seventh of an inspection.
 */
function readSchema(path: string): Buffer {
  const text = readFileSync(path, 'latin1').replace(LIST_UP_TO_POLAND, '$2$1');
  return Buffer.from(text, 'latin1');
}

function baseTypes(schemaDir: string): XmlBufferInputProvider {
  const dir = join(schemaDir, BASE_TYPES_DIR);
  const files = readdirSync(dir).map((name) => [BASE_TYPES_URL + name, readSchema(join(dir, name))]);
  return new XmlBufferInputProvider(Object.fromEntries(files));
}

function compile(schemaDir: string, layout: FormLayout): number {
  const path = join(schemaDir, layout.schemaFile);
  const source = parseDocument(readSchema(path));
  xmlRegisterInputProvider(baseTypes(schemaDir));
  const compiler = xmlSchemaNewDocParserCtxt(source);
  xmlSchemaSetParserStructuredErrors(compiler, problemHandler, 0);
  const schema = xmlSchemaParse(compiler);
  xmlSchemaFreeParserCtxt(compiler);
  xmlCleanupInputProvider();
  const [problem] = takeProblems();
  if (!schema) throw new Error(`The schema ${path} is damaged; install the package again. ${problem?.message ?? ''}`);
  const validator = xmlSchemaNewValidCtxt(schema);
  xmlSchemaSetValidStructuredErrors(validator, problemHandler, 0);
  return validator;
}

function explain({ line, message }: XmlProblem): XmlProblem {
  const plain = message
    .replace(/\{http:[^{}]{1,120}\}/g, '')
    .replaceAll('\n', '\\n')
    .replace(/\[facet '\w+'\] /, '')
    .replace(/'([^']{80,})'(?= is not)/, (_, value: string) => `'${clip(value, 80)}'`);
  const short = clip(plain, 400);
  const hint = HINTS.find(([symptom]) => symptom.test(short))?.[1];
  return { line, message: hint ? `${short} ${hint}` : short };
}

function schemaDefect(layout: FormLayout, found: XmlProblem[]): Defect {
  const problems = found.map(explain);
  const { line, message } = problems[0] ?? { line: 1, message: 'The validator gave no reason.' };
  return {
    code: 'schema',
    message: `Line ${line} does not fit the ${layout.form} schema. ${message}`,
    details: { line, element: /^Element '(\w+)'/.exec(message)?.[1] ?? null, problems },
  };
}

/** libxml2 matches this one pattern in quadratic time, even on a value that it has found too long. */
function overlongLink(tree: Tree, layout: FormLayout): XmlProblem | undefined {
  const link = child(child(child(tree.root, layout.body), 'Platnosc'), 'LinkDoPlatnosci');
  if (!link || [...tokenOf(link)].length <= LINK_LENGTH_MAX) return undefined;
  return { line: lineOf(link), message: `Element 'LinkDoPlatnosci': Shorten it to ${LINK_LENGTH_MAX} characters.` };
}

/** Checks a tree against its form's official XSD. */
export function createSchemaCheck(schemaDir: string): (tree: Tree, layout: FormLayout) => Defect | undefined {
  const byForm = validators.get(schemaDir) ?? new Map<FormLayout, number>();
  validators.set(schemaDir, byForm);
  return (tree, layout) => {
    const overlong = overlongLink(tree, layout);
    if (overlong) return schemaDefect(layout, [overlong]);
    const validator = byForm.get(layout) ?? compile(schemaDir, layout);
    byForm.set(layout, validator);
    const failed = xmlSchemaValidateDoc(validator, tree.document) !== 0;
    const problems = takeProblems();
    return failed ? schemaDefect(layout, problems) : undefined;
  };
}
