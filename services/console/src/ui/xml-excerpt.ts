export interface LineNote {
  line: number;
  message: string;
}

export interface Excerpt {
  lines: { number: number; text: string; notes: string[] }[];
  lineCount: number;
  isWhole: boolean;
}

const LINES_MAX = 2000;
const CHARACTERS_MAX = 200_000;
const LINES_BEFORE_NOTE = 20;

/** As much as a page can draw at once: from the start, or from just above the first note if that lies further on. */
export function excerptOf(xml: string, notes: LineNote[]): Excerpt {
  // The parser that names the lines counts line feeds alone.
  const all = xml.replace(/\r?\n$/, '').split(/\r?\n/);
  // A document that stops short is faulted past its end.
  const placed = notes.map(({ line, message }) => ({ line: Math.min(Math.max(1, line), all.length), message }));
  const noted = Math.min(...placed.map(({ line }) => line));
  const starts = placed.length > 0 ? [1, Math.max(1, noted - LINES_BEFORE_NOTE), noted] : [1];
  const cuts = starts.map((first) => cut(all, first));
  const shown = cuts.find((lines) => lines.some(({ number }) => number === noted)) ?? cuts[0] ?? [];
  return {
    lines: shown.map((line) => ({
      ...line,
      notes: placed.filter((note) => note.line === line.number).map((note) => note.message),
    })),
    lineCount: all.length,
    isWhole: shown.length === all.length && shown.at(-1)?.text === all.at(-1),
  };
}

function cut(all: string[], first: number): { number: number; text: string }[] {
  const lines = [];
  let room = CHARACTERS_MAX;
  for (const text of all.slice(first - 1, first - 1 + LINES_MAX)) {
    if (room <= 0) break;
    lines.push({ number: first + lines.length, text: text.slice(0, room) });
    room -= text.length;
  }
  return lines;
}
