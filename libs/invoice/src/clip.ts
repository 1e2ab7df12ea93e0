/** Shortens text that came from a user, for a message that is stored: no NUL, and no half of a surrogate pair. */
export function clip(text: string, lengthMax: number): string {
  const head = text.length > lengthMax ? `${text.slice(0, lengthMax)}…` : text;
  return head.replace(/[\0\p{Surrogate}]/gu, '\ufffd');
}
