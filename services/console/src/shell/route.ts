import { type Query, withQuery } from '../api/client.ts';
import { signIn } from '../api/session.ts';
import { createStore } from '../store.ts';

/** From an address such as `#/invoices/17?status=held`. */
export interface Route {
  page: string;
  id: string | undefined;
  query: Record<string, string>;
}

export const route = createStore<Route>({ page: '', id: undefined, query: {} });

export function href(path: string, query: Query = {}): string {
  return withQuery(`#/${path}`, query);
}

export function go(path: string, query: Query = {}): void {
  location.hash = href(path, query);
}

export function followAddress(): void {
  readAddress();
  addEventListener('hashchange', readAddress);
}

/** A link may bring a key in its fragment, which no server sees. It is taken out of the address at once. */
function readAddress(): void {
  const [, page = '', id, search] = /^#?\/?([\w-]*)(?:\/([\w-]+))?[^?]*\??(.*)$/.exec(location.hash) ?? [];
  const { key, ...query } = Object.fromEntries(new URLSearchParams(search));
  if (key !== undefined) {
    history.replaceState(null, '', href(id ? `${page}/${id}` : page, query));
    signIn(key);
  }
  route.set({ page, id, query });
}
