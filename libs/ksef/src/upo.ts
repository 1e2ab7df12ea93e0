import { XMLParser } from 'fast-xml-parser';
import type { UpoEntry } from './ksef.ts';
import { readMode } from './mode.ts';

/** An entry's texts, by tag. */
type Fields = Record<string, string | undefined>;

const ENTRY_TAGS = new Set(['NumerKSeFDokumentu', 'DataNadaniaNumeruKSeF', 'SkrotDokumentu', 'TrybWysylki']);

/** Nothing when the bytes are no UPO, or when any entry lacks its hash, number or time. */
export function readUpo(bytes: Uint8Array): { session: string; entries: UpoEntry[] } | undefined {
  try {
    const { session, documents } = scanPage(new TextDecoder().decode(bytes));
    const entries = documents.map(readEntry);
    const isWhole = entries.length > 0 && entries.every((entry) => entry !== undefined);
    return session && isWhole ? { session, entries } : undefined;
  } catch {
    return undefined;
  }
}

/** An entry as KSeF spells it: the schema's order, and no prefix, attribute, comment or escape where it matters. */
const PLAIN_ENTRY = new RegExp(
  [
    '<Dokument>',
    '<NipSprzedawcy>[^<]*</NipSprzedawcy>',
    '<NumerKSeFDokumentu>([^<&\\s]*)</NumerKSeFDokumentu>',
    '<NumerFaktury>[^<]*</NumerFaktury>',
    '<DataWystawieniaFaktury>[^<]*</DataWystawieniaFaktury>',
    '<DataPrzeslaniaDokumentu>[^<]*</DataPrzeslaniaDokumentu>',
    '<DataNadaniaNumeruKSeF>([^<&\\s]*)</DataNadaniaNumeruKSeF>',
    '<SkrotDokumentu>([^<&\\s]*)</SkrotDokumentu>',
    '<TrybWysylki>([^<&\\s]*)</TrybWysylki>',
    '</Dokument>\\s*',
  ].join('\\s*'),
  'y',
);

/** Takes the leading plain entries by their pattern, at a tenth of the parser's cost, and leaves all else to the parser. */
function scanPage(xml: string): ReturnType<typeof scan> {
  const start = xml.indexOf('<Dokument>');
  if (start < 0 || xml.slice(0, start).includes('<!')) return scan(xml);
  const plain: Fields[] = [];
  let end = start;
  PLAIN_ENTRY.lastIndex = start;
  for (let match = PLAIN_ENTRY.exec(xml); match; match = PLAIN_ENTRY.exec(xml)) {
    const [, NumerKSeFDokumentu, DataNadaniaNumeruKSeF, SkrotDokumentu, TrybWysylki] = match;
    plain.push({ NumerKSeFDokumentu, DataNadaniaNumeruKSeF, SkrotDokumentu, TrybWysylki });
    end = PLAIN_ENTRY.lastIndex;
  }
  const { session, documents } = scan(xml.slice(0, start) + xml.slice(end));
  return { session, documents: [...plain, ...documents] };
}

/** Takes the texts as the parser meets them and lets it keep no tree, which would be several times the size of the page. */
function scan(xml: string): { session: string | undefined; documents: Fields[] } {
  const documents: Fields[] = [];
  let fields: Fields = {};
  let session: string | undefined;
  new XMLParser({
    parseTagValue: false,
    htmlEntities: true,
    removeNSPrefix: true,
    jPath: false,
    updateTag(tag) {
      if (tag === 'Dokument') {
        fields = {};
        documents.push(fields);
      }
      return false;
    },
    tagValueProcessor(tag, text) {
      if (ENTRY_TAGS.has(tag)) fields[tag] = (fields[tag] ?? '') + text;
      else if (tag === 'NumerReferencyjnySesji') session = text;
      return undefined;
    },
  }).parse(xml);
  return { session, documents };
}

function readEntry(fields: Fields): UpoEntry | undefined {
  const { SkrotDokumentu: hash, NumerKSeFDokumentu: ksefNumber } = fields;
  const acceptedAtMs = Date.parse(fields.DataNadaniaNumeruKSeF ?? '');
  if (!hash || !ksefNumber || Number.isNaN(acceptedAtMs)) return undefined;
  return { hash, ksefNumber, acceptedAtMs, mode: readMode(fields.TrybWysylki) };
}
