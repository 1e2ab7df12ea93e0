import { session } from './session.ts';

export type Query = Record<string, string | number | boolean | string[] | undefined>;

export const OPERATOR = 'v1/operator';

/** Leaves out what is empty. */
export function withQuery(path: string, query: Query): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== '');
  const text = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return text ? `${path}?${text}` : path;
}

/** Rejects with a message that is fit to show. A key that the service refuses ends the session. */
export async function request(
  path: string,
  { body, signal }: { body?: object; signal?: AbortSignal } = {},
): Promise<Response> {
  const { key } = session.get();
  const response = await fetch(`../${path}`, {
    method: body ? 'POST' : 'GET',
    headers: { authorization: `Bearer ${key}`, ...(body && { 'content-type': 'application/json' }) },
    body: body && JSON.stringify(body),
    signal,
  }).catch(() => {
    throw new Error('The service does not answer. Check that `serve` is running.');
  });
  if (response.ok) return response;
  const answer = await response.json().catch(() => undefined);
  const message: string = answer?.error?.message ?? `The service answered with status ${response.status}.`;
  const isRefused = response.status === 401 || (response.status === 403 && path.startsWith(OPERATOR));
  if (isRefused && session.get().key === key) session.set({ refusal: message });
  throw new Error(message);
}

export async function post<T>(path: string, body: object, signal?: AbortSignal): Promise<T> {
  return (await request(`${OPERATOR}/${path}`, { body, signal })).json();
}

/** A plain link cannot carry the key. */
export async function saveFile(path: string, name: string): Promise<void> {
  const bytes = await (await request(path)).arrayBuffer();
  const link = document.createElement('a');
  link.href = URL.createObjectURL(new Blob([bytes], { type: 'application/octet-stream' }));
  link.download = name;
  link.click();
  URL.revokeObjectURL(link.href);
}
