export type CsvCell = string | number | boolean | null;

/** Without it Excel reads the file in the system's code page. */
export const CSV_BOM = '\uFEFF';

const FORMULA = /^\s*[=+\-@]/;
const MONTH = 'sty|lut|mar|kwi|maj|cze|lip|sie|wrz|paź|lis|gru|jan|feb|apr|may|jun|jul|aug|sep|oct|nov|dec';
/** What Excel would turn into a number, a date or a truth value, losing zeros and digits. */
const CONVERTED = new RegExp(
  `^(?:[\\d\\s.,:/()%e+-]+|[\\d\\s./-]*(?:${MONTH})\\p{L}*[\\d\\s./-]+|[\\d\\s./-]+(?:${MONTH})\\p{L}*|true|false|prawda|fałsz)$`,
  'iu',
);

/** One line as Excel expects it in Poland, where the comma is the decimal mark. */
export function csvLine(cells: CsvCell[]): string {
  return `${cells.map(csvCell).join(';')}\r\n`;
}

/** A would-be formula gets an apostrophe before it, and a would-be number or date a tab, which does not show. */
function csvCell(cell: CsvCell): string {
  if (typeof cell !== 'string') return cell === null ? '' : String(Number(cell));
  const guard = FORMULA.test(cell) ? "'" : CONVERTED.test(cell) ? '\t' : '';
  return `"${guard}${cell.replaceAll('"', '""')}"`;
}
