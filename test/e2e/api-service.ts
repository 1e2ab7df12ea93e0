import { type Env, listeningUrl, run, startServe } from './harness.ts';

export async function newKey(env: Env, ...args: string[]) {
  const [{ key }] = (await run(['keys', 'create', 'till', '--json', ...args], { env })).json();
  return key as string;
}

/** `serve` as a process, with a client for any key. */
export async function startService(env: Env, args: string[] = []) {
  const running = await startServe({ env, args });
  const url = await listeningUrl(running);
  const as =
    (key: string) =>
    async (path: string, { json, method = json ? 'POST' : 'GET', ...headers } = {}) => {
      const body = json && JSON.stringify(json);
      const type = json && { 'content-type': 'application/json' };
      const reply = await fetch(url + path, {
        method,
        body,
        headers: { authorization: `Bearer ${key}`, ...type, ...headers },
      });
      const isJson = reply.headers.get('content-type')?.startsWith('application/json');
      return { status: reply.status, headers: reply.headers, body: await (isJson ? reply.json() : reply.text()) };
    };
  return { ...running, url, as };
}
