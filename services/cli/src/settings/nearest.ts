import { closest, distance } from 'fastest-levenshtein';
import { fileKey } from './declare.ts';

/** The key that was probably meant: by a slip, in camelCase or with dashes, or under its variable's name. */
export function nearest(typed: string, known: string[]): string | undefined {
  const plain = (typed === typed.toUpperCase() ? typed.toLowerCase() : fileKey(typed))
    .replaceAll('-', '_')
    .replace(/^_|^(ksef|kafka)_/, '');
  const best = closest(plain, known);
  return distance(plain, best) <= Math.max(2, best.length / 3) ? best : undefined;
}
