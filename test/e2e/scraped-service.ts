import { type Env, listeningUrl, startServe } from './harness.ts';

/** `serve`, and a way to read its metrics. */
export async function startScraped(env: Env) {
  const service = await startServe({ env });
  const url = await listeningUrl(service);
  const text = async () => (await fetch(`${url}/metrics`)).text();
  /** By series, spelled as in the text. */
  const values = async (): Promise<Record<string, number>> =>
    Object.fromEntries(
      [...(await text()).matchAll(/^(\w.*) (\S+)$/gm)].map(([, name, value]) => [name, Number(value)]),
    );
  return { ...service, url, text, values };
}
