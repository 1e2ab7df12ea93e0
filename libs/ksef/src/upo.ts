import { XMLParser } from 'fast-xml-parser';
import type { UpoEntry } from './ksef.ts';
import { readMode } from './mode.ts';

/** An entry's texts, by tag. */
type Fields = Record<string, string | undefined>;

const ENTRY_TAGS = new Set(['NumerKSeFDokumentu', 'DataNadaniaNumeruKSeF', 'SkrotDokumentu', 'TrybWysylki']);

/** Nothing when the bytes are no UPO, or when any entry lacks its hash, number or time. */
export function readUpo(bytes: Uint8Array): { session: string; entries: UpoEntry[] } | undefined {
  try {
    const { session, documents } = scan(new TextDecoder().decode(bytes));
    const entries = documents.map(readEntry);
    const isWhole = entries.length > 0 && entries.every((entry) => entry !== undefined);
    return session && isWhole ? { session, entries } : undefined;
  } catch {
    return undefined;
  }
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
