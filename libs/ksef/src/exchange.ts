import type { CallFailure, CallResult, HttpRequest, HttpResponse, Transport } from './call.ts';

export interface Reply extends Omit<HttpResponse, 'body'> {
  body: Buffer;
}

/** These come before the first byte of a request leaves. */
const CONNECT_ERRORS = new Set(['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'UND_ERR_CONNECT_TIMEOUT']);

export function done<T>(value: T): CallResult<T> {
  return { kind: 'done', value };
}

export function unknown(message: string): CallFailure {
  return { kind: 'unknown', message };
}

export function unsent(message: string): CallFailure {
  return { kind: 'unknown', message, unsent: true };
}

/** An error's message with its URLs left out, since a signed URL is a secret. */
export function describeError(error: unknown): string {
  const { message, code } = Object(error) as NodeJS.ErrnoException;
  return (message || code || String(error)).replace(/https?:\/\/\S+/g, '[URL]');
}

/** One exchange, read whole. Rejects only when the request's signal aborts. */
export async function exchange(
  transport: Transport,
  request: HttpRequest,
  { name, bytesMax }: { name: string; bytesMax: number },
): Promise<CallResult<Reply>> {
  try {
    const { status, headers, body } = await transport(request);
    return done({ status, headers, body: await readWhole(body, bytesMax) });
  } catch (error) {
    request.signal.throwIfAborted();
    const failure = CONNECT_ERRORS.has(Object(error).code) ? unsent : unknown;
    return failure(`${name} failed: ${describeError(error)}`);
  }
}

/** Throws as soon as there is more than `bytesMax`. */
export async function readWhole(source: AsyncIterable<Uint8Array>, bytesMax: number): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of source) {
    size += chunk.length;
    if (size > bytesMax) throw new Error(`the content is larger than ${bytesMax} bytes`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks, size);
}
