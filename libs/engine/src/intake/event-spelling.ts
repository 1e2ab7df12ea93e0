const NAME_LENGTH_MAX = 40;
/** One slip away from `context`, but words in their own right. */
const OTHER_WORDS = new Set(['content', 'contest']);

/** `isOffline`, `offline_mode` and `ksef-offline` all come to `offline`. */
function stem(name: string): string {
  return name
    .toLowerCase()
    .replace(/[^a-z0-9]/g, '')
    .replace(/^(?:ksef)?(?:is)?|(?:mode|flag)$/g, '');
}

/** Whether one letter added, dropped, changed or swapped with its neighbour is all that differs. */
function isOneSlipApart(a: string, b: string): boolean {
  if (Math.abs(a.length - b.length) > 1) return false;
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  const swapped = a[at] === b[at + 1] && a[at + 1] === b[at] && a.slice(at + 2) === b.slice(at + 2);
  const rest = a.slice(at + 1);
  return swapped || rest === b.slice(at + 1) || rest === b.slice(at) || a.slice(at) === b.slice(at + 1);
}

const stems = new Map<string, string>();

function knownStem(name: string): string {
  const known = stems.get(name) ?? stem(name);
  stems.set(name, known);
  return known;
}

/**
 * The known name that `name` was probably meant to be. A producer's own fields are ignored, but ignoring
 * `ofline` would register an offline invoice as an online one.
 */
export function misspeltField(name: string, known: string[]): string | undefined {
  if (name.length > NAME_LENGTH_MAX) return undefined;
  const given = stem(name);
  if (OTHER_WORDS.has(given)) return undefined;
  // A misspelt `xml` shows by itself, as an event with no invoice.
  return known.find((candidate) => !candidate.startsWith('xml') && isOneSlipApart(given, knownStem(candidate)));
}
