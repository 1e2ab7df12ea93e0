import { createStore } from '../store.ts';

const ITEM = 'ksef-pipeline.key';

/** The key lasts as long as the tab. Without one, `refusal` says why the last was given up. */
export const session = createStore<{ key?: string | undefined; refusal?: string }>(
  { key: sessionStorage.getItem(ITEM) ?? undefined },
  ({ key }) => (key ? sessionStorage.setItem(ITEM, key) : sessionStorage.removeItem(ITEM)),
);

/** Anything else could not be put in a header. */
export function signIn(key: string): void {
  session.set(/^[\w-]{1,200}$/.test(key) ? { key } : { refusal: 'That is not a key. A key begins with `ksef_live_`.' });
}
