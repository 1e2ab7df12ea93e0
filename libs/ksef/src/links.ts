import type { Api } from './api.ts';
import type { CallResult, HttpRequest } from './call.ts';
import { exchange, unknown, unsent } from './exchange.ts';
import type { Part, UploadTarget, UpoLink } from './ksef.ts';
import { hashedDocument, noContent, type Reader } from './replies.ts';

/** 10,000 entries with the longest invoice numbers come to about 15 MB. */
export const UPO_BYTES_MAX = 32_000_000;
const UPO_LINK_TIMEOUT_MS = 60_000;

/** A minute, and the time that the bytes take at 100 kB/s. */
export function transferTimeoutMs(bytes: number): number {
  return 60_000 + Math.ceil(bytes / 100);
}

/** A URL from KSeF must be HTTPS, unless we reach KSeF itself by plain HTTP. */
export function isSafeLink(url: string, baseUrl: string): boolean {
  return URL.canParse(url) && ['https:', new URL(baseUrl).protocol].includes(new URL(url).protocol);
}

export function uploadPart(api: Api, target: UploadTarget, part: Part, signal: AbortSignal): Promise<CallResult<void>> {
  const given = Object.entries(target.headers).filter(([name]) => name.toLowerCase() !== 'content-length');
  const request = {
    method: target.method,
    url: target.url,
    headers: { ...Object.fromEntries(given), 'content-length': String(part.size) },
    body: () => part.read(),
    timeoutMs: transferTimeoutMs(part.size),
    signal,
  };
  const name = `The upload of part ${part.ordinal}`;
  return follow(api, request, { group: 'upload', name, bytesMax: 100_000, read: noContent(201) });
}

export function downloadUpo(api: Api, { url }: UpoLink, signal: AbortSignal): Promise<CallResult<Buffer>> {
  const request = { method: 'GET', url, headers: {}, timeoutMs: UPO_LINK_TIMEOUT_MS, signal };
  return follow(api, request, { group: 'link', name: 'The UPO link', bytesMax: UPO_BYTES_MAX, read: hashedDocument });
}

/** A link is unmetered, and never gets the bearer token. */
async function follow<T>(
  api: Api,
  request: HttpRequest,
  link: { group: string; name: string; bytesMax: number; read: Reader<T> },
): Promise<CallResult<T>> {
  if (!isSafeLink(request.url, api.baseUrl)) return unsent(`${link.name} was not tried: its URL is not HTTPS`);
  const startMs = api.clock.nowMs();
  const reply = await exchange(api.transport, request, link);
  const result =
    reply.kind !== 'done'
      ? reply
      : reply.value.status < 300
        ? link.read(reply.value, link.name)
        : unknown(`${link.name} answered ${reply.value.status}`);
  api.onCall?.({ group: link.group, result: result.kind, durationMs: api.clock.nowMs() - startMs });
  return result;
}
