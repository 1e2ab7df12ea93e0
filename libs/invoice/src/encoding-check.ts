import { isUtf8 } from 'node:buffer';
import { clip } from './clip.ts';
import type { Defect } from './facts.ts';

const LESS_THAN = 0x3c;
const GREATER_THAN = 0x3e;
const LINE_FEED = 0x0a;
const DECLARATION = /^<\?xml[ \t\r\n][^<]*\?>$/;
const REMEDY = 'KSeF takes only UTF-8: save the invoice as UTF-8 and declare encoding="UTF-8".';

/** The length of the UTF-8 BOMs and white space that come before a document. */
export function paddingBytes(bytes: Uint8Array): number {
  for (let at = 0; ; ) {
    const byte = bytes[at];
    if (byte === 0x20 || byte === LINE_FEED || byte === 0x0d || byte === 0x09) at += 1;
    else if (byte === 0xef && bytes[at + 1] === 0xbb && bytes[at + 2] === 0xbf) at += 3;
    else return at;
  }
}

/** Whether the bytes begin as UTF-16 or UTF-32 text does: with its BOM, or with a `<` of several bytes. */
export function isWideText([first, second, third, fourth]: Uint8Array): boolean {
  if (first === 0xff || first === 0xfe) return first + (second ?? 0) === 0xff + 0xfe;
  if (first === LESS_THAN) return second === 0;
  return first === 0 && (second === LESS_THAN || (second === 0 && third === 0xfe && fourth === 0xff));
}

/** The XML declaration, or nothing. */
export function declarationOf(document: Buffer): string {
  const firstTag = document.toString('latin1', 0, document.indexOf(GREATER_THAN) + 1);
  return DECLARATION.test(firstTag) ? firstTag : '';
}

function declared(declaration: string, attribute: RegExp): string | undefined {
  return attribute.exec(declaration)?.[1];
}

function firstLineNotUtf8(document: Buffer): number {
  let line = 1;
  for (let start = 0; ; line++) {
    const end = document.indexOf(LINE_FEED, start);
    if (end < 0 || !isUtf8(document.subarray(start, end))) return line;
    start = end + 1;
  }
}

function defect(code: Defect['code'], line: number, message: string): Defect {
  return { code, message: `Line ${line}: ${message}`, details: { line } };
}

/** Whether a document with no padding is XML 1.0 in UTF-8, and says so if it says anything. */
export function encodingDefect(document: Buffer, declaration: string): Defect | undefined {
  if (document.length === 0) return { code: 'not_xml', message: 'The invoice is empty. Send its XML.', details: null };
  if (isWideText(document)) return defect('encoding', 1, `The text is UTF-16 or UTF-32 ("Unicode"). ${REMEDY}`);
  if (document[0] !== LESS_THAN)
    return defect('not_xml', 1, 'This does not begin with "<". Send the XML of the invoice.');
  const encoding = declared(declaration, /encoding\s*=\s*["']([^"']*)/) ?? 'UTF-8';
  if (encoding.toUpperCase() !== 'UTF-8') {
    return defect('encoding', 1, `The declaration names the encoding "${clip(encoding, 40)}". ${REMEDY}`);
  }
  if (!isUtf8(document)) {
    return defect('encoding', firstLineNotUtf8(document), `The bytes are not UTF-8; Windows-1250 is likely. ${REMEDY}`);
  }
  const version = declared(declaration, /version\s*=\s*["']([^"']*)/) ?? '1.0';
  if (version === '1.0') return undefined;
  return defect('not_xml', 1, `The declaration names XML version "${clip(version, 20)}". Declare version="1.0".`);
}
