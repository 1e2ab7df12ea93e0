import type { Defect } from './facts.ts';

/** Each defect below has one of these bytes: `!`, `#`, `?`, or part of a forbidden character in UTF-8. */
const TELLTALE_BYTES = [0x21, 0x23, 0x3f, 0x7f, 0xc2, 0xef, 0xbf];
/** The characters that XML 1.0 discourages, and the two non-characters that it bans. */
const FORBIDDEN = /[\x7f-\x84\x86-\x9f\p{Noncharacter_Code_Point}]/u;
const MARKUP = /<!--|<!\[CDATA\[|<!DOCTYPE|<\?(?:xml\s)?|&#(x[\da-f]+|\d+);/gi;
const SECTION_ENDS: Record<string, string> = { '<!--': '-->', '<![CDATA[': ']]>' };
/** The validator joins the pieces of one value in quadratic time. */
const SECTIONS_IN_A_ROW_MAX = 1000;
const CODE_POINT_MAX = 0x10ffff;

/** True for most invoices, which then need no `markupDefect`: no comment, CDATA, reference or rare character. */
export function isPlain(document: Buffer, start: number): boolean {
  return TELLTALE_BYTES.every((byte) => document.indexOf(byte, start) < 0);
}

function defectAt(text: string, index: number, code: Defect['code'], message: string, details = {}): Defect {
  let line = 1;
  for (let at = text.indexOf('\n'); at >= 0 && at < index; at = text.indexOf('\n', at + 1)) line++;
  return { code, message: `Line ${line}: ${message}`, details: { line, ...details } };
}

function forbiddenCharacter(text: string, index: number, codePoint: number): Defect {
  const character = `U+${codePoint.toString(16).toUpperCase().padStart(4, '0')}`;
  const cause = codePoint >= 0x80 && codePoint <= 0x9f ? ' It usually comes from text that was encoded twice.' : '';
  const message = `KSeF refuses the character ${character}. Remove it.${cause}`;
  return defectAt(text, index, 'forbidden_character', message, { character });
}

function tooManySections(text: string, index: number): Defect {
  const message = `There are over ${SECTIONS_IN_A_ROW_MAX} comments or CDATA sections in a row. Join or remove them.`;
  return defectAt(text, index, 'too_large', message);
}

function judge(text: string, { 0: markup, 1: reference, index }: RegExpExecArray): Defect | undefined {
  if (reference) {
    const codePoint = Number(`0${reference}`);
    const forbidden = codePoint <= CODE_POINT_MAX && FORBIDDEN.test(String.fromCodePoint(codePoint));
    return forbidden ? forbiddenCharacter(text, index, codePoint) : undefined;
  }
  if (markup === '<?') {
    const message = 'KSeF refuses processing instructions, such as <?xml-stylesheet ...?>. Remove it.';
    return defectAt(text, index, 'processing_instruction', message);
  }
  if (markup.startsWith('<?')) {
    const message = 'An XML declaration must come first and once, as <?xml version="1.0" encoding="UTF-8"?>.';
    return defectAt(text, index, 'not_xml', `${message} Send one invoice at a time.`);
  }
  if (markup.toUpperCase() !== '<!DOCTYPE') return undefined;
  return defectAt(text, index, 'doctype', 'An invoice may have no DOCTYPE. Remove it, and write its entities out.');
}

/** Finds what KSeF refuses though a parser accepts it, from `start`, the end of the declaration. */
export function markupDefect(text: string, start: number): Defect | undefined {
  MARKUP.lastIndex = start;
  let inARow = 0;
  let lastEnd = start;
  for (let found = MARKUP.exec(text); found; found = MARKUP.exec(text)) {
    const sectionEnd = SECTION_ENDS[found[0]];
    if (sectionEnd) {
      inARow = text.indexOf('<', lastEnd) === found.index ? inARow + 1 : 1;
      if (inARow > SECTIONS_IN_A_ROW_MAX) return tooManySections(text, found.index);
      lastEnd = text.indexOf(sectionEnd, MARKUP.lastIndex);
      // The parser reports a section that never ends.
      if (lastEnd < 0) break;
      MARKUP.lastIndex = lastEnd;
    } else {
      const defect = judge(text, found);
      if (defect) return defect;
    }
  }
  const index = text.search(FORBIDDEN);
  return index < 0 ? undefined : forbiddenCharacter(text, index, text.codePointAt(index) ?? 0);
}
