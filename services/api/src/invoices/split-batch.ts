import { ApiError } from '../errors.ts';

const [QUOTE, BACKSLASH, COMMA, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\,[]{}');
const OPENING = /^(?:\xef\xbb\xbf)?\s*\{\s*"invoices"\s*:\s*\[\s*/;
const CLOSING = /^\]\s*\}\s*$/;
const OPENING_BYTES_MAX = 256;

/**
 * Cuts `{"invoices": [...]}` into the bytes of its items without parsing them. The worker threads do that, so a large
 * batch never stalls other requests, and an item with bad syntax or encoding fails alone.
 */
export function splitBatch(body: Buffer, itemsMax: number): Buffer[] {
  let start = OPENING.exec(body.toString('latin1', 0, OPENING_BYTES_MAX))?.[0].length;
  if (start === undefined) throw malformed();
  if (body[start] === CLOSE_LIST) throw new ApiError(422, 'invalid_parameter', 'The batch is empty. Give an invoice.');
  const items: Buffer[] = [];
  for (;;) {
    if (items.length === itemsMax) {
      const message = `A batch may have ${itemsMax} invoices. Split it.`;
      throw new ApiError(422, 'batch_too_large', message, { details: { limit: itemsMax } });
    }
    const end = itemEnd(body, start);
    items.push(body.subarray(start, end));
    start = end + 1;
    if (body[end] === COMMA) continue;
    if (!CLOSING.test(body.toString('latin1', end))) throw malformed();
    return items;
  }
}

function malformed(): ApiError {
  return new ApiError(422, 'invalid_parameter', 'The body must be JSON of the form {"invoices": [event, ...]}.');
}

/** The place of the comma or bracket that follows the value. */
function itemEnd(body: Buffer, start: number): number {
  let isBlank = true;
  for (let at = start, depth = 0; at < body.length; at++) {
    const byte = body[at] as number;
    if (depth === 0 && (byte === COMMA || byte === CLOSE_LIST)) {
      if (isBlank) break;
      return at;
    }
    isBlank &&= byte <= 0x20;
    if (byte === QUOTE) at = stringEnd(body, at);
    else if (byte === OPEN_LIST || byte === OPEN_OBJECT) depth += 1;
    else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) depth -= 1;
  }
  throw malformed();
}

/** A quote ends the string unless an odd number of backslashes stands before it. */
function stringEnd(body: Buffer, opening: number): number {
  for (let at = body.indexOf(0x22, opening + 1); at >= 0; at = body.indexOf(0x22, at + 1)) {
    let backslashes = 0;
    while (body[at - 1 - backslashes] === BACKSLASH) backslashes += 1;
    if (backslashes % 2 === 0) return at;
  }
  return body.length;
}
