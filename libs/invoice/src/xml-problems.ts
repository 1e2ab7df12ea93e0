import { addFunction, XmlErrorStruct } from 'libxml2-wasm/lib/libxml2.mjs';

/** One complaint of libxml2's, in its words. */
export interface XmlProblem {
  line: number;
  message: string;
}

declare module 'libxml2-wasm/lib/libxml2.mjs' {
  /** Exported, but left out of the library's types. Gives C a pointer to a JavaScript function. */
  export function addFunction(callback: (context: number, error: number) => void, signature: 'vii'): number;
}

const PROBLEMS_MAX = 10;
const ERROR_LEVEL = 2;
/** libxml2 wants namespace names to be strict URIs, which XML does not. */
const HARMLESS = /^xmlns\S*: '.*' is not a valid URI/s;

let problems: XmlProblem[] = [];

/** The error handler for every libxml2 context. The library's own keeps each error, at a cost that is quadratic. */
export const problemHandler = addFunction((_context, error) => {
  if (problems.length >= PROBLEMS_MAX || XmlErrorStruct.level(error) < ERROR_LEVEL) return;
  const message = XmlErrorStruct.message(error).trim();
  if (!HARMLESS.test(message)) problems.push({ line: XmlErrorStruct.line(error), message });
}, 'vii');

/** The first problems since the last call. */
export function takeProblems(): XmlProblem[] {
  const taken = problems;
  problems = [];
  return taken;
}
