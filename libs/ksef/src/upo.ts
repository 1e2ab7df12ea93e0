import { XMLParser } from 'fast-xml-parser';
import type { UpoEntry } from './ksef.ts';
import { readMode } from './mode.ts';

const parser = new XMLParser({
  parseTagValue: false,
  htmlEntities: true,
  removeNSPrefix: true,
  jPath: false,
  isArray: (name) => name === 'Dokument',
});

/** Nothing when the bytes are no UPO, or when any entry lacks its hash, number or time. */
export function readUpo(bytes: Uint8Array): { session: string; entries: UpoEntry[] } | undefined {
  const root = parse(bytes);
  const session = root?.NumerReferencyjnySesji;
  if (!isText(session) || !Array.isArray(root?.Dokument)) return undefined;
  const entries = root.Dokument.map(readEntry);
  return entries.every((entry) => entry !== undefined) ? { session, entries } : undefined;
}

function parse(bytes: Uint8Array): Record<string, unknown> | undefined {
  try {
    return parser.parse(new TextDecoder().decode(bytes)).Potwierdzenie;
  } catch {
    return undefined;
  }
}

function readEntry(document: Record<string, unknown>): UpoEntry | undefined {
  const { SkrotDokumentu: hash, NumerKSeFDokumentu: ksefNumber, DataNadaniaNumeruKSeF: acceptedAt } = document;
  const acceptedAtMs = isText(acceptedAt) ? Date.parse(acceptedAt) : Number.NaN;
  if (!isText(hash) || !isText(ksefNumber) || Number.isNaN(acceptedAtMs)) return undefined;
  return { hash, ksefNumber, acceptedAtMs, mode: readMode(document.TrybWysylki) };
}

function isText(value: unknown): value is string {
  return typeof value === 'string' && value !== '';
}
