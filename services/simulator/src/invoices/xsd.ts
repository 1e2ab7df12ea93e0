import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  ParseOption,
  XmlBufferInputProvider,
  XmlDocument,
  XmlLibError,
  XsdValidator,
  xmlCleanupInputProvider,
  xmlRegisterInputProvider,
} from 'libxml2-wasm';
import { invoiceStatus, type Status } from '../statuses.ts';

const SCHEME = 'simulator-schema:///';
const PARSING = ParseOption.XML_PARSE_NONET | ParseOption.XML_PARSE_NO_XXE | ParseOption.XML_PARSE_COMPACT;

const validatorsOfProcess = new Map<string, XsdValidator>();

function readSchema(path: string): Buffer {
  const text = readFileSync(path, 'utf8');
  return Buffer.from(text.replace(/schemaLocation="(?:[^"]*\/)?([^"/]+)"/g, `schemaLocation="${SCHEME}$1"`));
}

function compile(schemaDir: string, path: string): XsdValidator {
  const baseDir = join(schemaDir, 'FA', 'bazowe');
  const imports = readdirSync(baseDir).map((name) => [SCHEME + name, readSchema(join(baseDir, name))]);
  const schema = XmlDocument.fromBuffer(readSchema(path));
  // Input providers are global to the thread, so ours is there only while it is needed.
  xmlRegisterInputProvider(new XmlBufferInputProvider(Object.fromEntries(imports)));
  try {
    // The validator points into the schema's document, so both live as long as the process.
    return Object.assign(XsdValidator.fromDoc(schema), { schema });
  } finally {
    xmlCleanupInputProvider();
  }
}

/** 430 for a file that is not plain, well-formed XML, and 450 for one that does not fit its schema. */
export function schemaDefect(body: Buffer, schemaDir: string, schemaPath: string[]): Status | undefined {
  const path = join(schemaDir, ...schemaPath);
  const validator = validatorsOfProcess.get(path) ?? compile(schemaDir, path);
  validatorsOfProcess.set(path, validator);
  let document: XmlDocument | undefined;
  try {
    document = XmlDocument.fromBuffer(body, { option: PARSING });
    if (document.dtd) return invoiceStatus(430, 'The file has a DTD.');
    if (body.includes('<?', 1) && document.eval('boolean(//processing-instruction())')) {
      return invoiceStatus(430, 'The file has a processing instruction.');
    }
    validator.validate(document);
    return undefined;
  } catch (error) {
    if (!(error instanceof XmlLibError)) throw error;
    const [first] = error.details;
    return invoiceStatus(document ? 450 : 430, first ? `Line ${first.line}: ${first.message.trim()}` : error.message);
  } finally {
    document?.dispose();
  }
}
