import { useEffect, useState } from 'preact/hooks';
import { createStore } from '../store.ts';
import { request } from './client.ts';

/** With both `data` and `error`, the data is from before the failure. */
export interface Resource<T> {
  data?: T | undefined;
  error?: string;
}

export const LIVE_MS = 3000;
const ANSWER_WAIT_MS = 15_000;

const revision = createStore(0);

/** Reads everything on the page again. */
export function refresh(): void {
  revision.set(revision.get() + 1);
}

/** Reads a route of the API, and again `everyMs` after each answer. */
export function useResource<T>(
  path: string,
  { everyMs, as = 'json' }: { everyMs?: number; as?: 'json' | 'text' } = {},
): Resource<T> {
  const [state, setState] = useState<Resource<T> & { path: string }>({ path });
  useEffect(() => {
    const left = new AbortController();
    let timer: number | undefined;
    async function read(): Promise<void> {
      try {
        const signal = AbortSignal.any([left.signal, AbortSignal.timeout(ANSWER_WAIT_MS)]);
        const data = await (await request(path, { signal }))[as]();
        if (!left.signal.aborted) setState({ path, data });
      } catch (cause) {
        const error = (cause as Error).message;
        if (!left.signal.aborted)
          setState((last) => ({ path, error, data: last.path === path ? last.data : undefined }));
      }
      if (everyMs && !left.signal.aborted) timer = window.setTimeout(read, everyMs);
    }
    void read();
    return () => {
      left.abort();
      clearTimeout(timer);
    };
  }, [path, everyMs, as, revision.use()]);
  return state.path === path ? state : {};
}
