import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { afterAll, beforeAll } from 'vitest';
import { type Env, startServe } from './harness.ts';

/** `serve`, and a way to read its metrics. */
export async function startScraped(env: Env) {
  const service = await startServe({ env });
  const [, url] = await service.output(/"url":"(http:[^"]+)".*"msg":"listening"/);
  const text = async () => (await fetch(`${url}/metrics`)).text();
  /** By series, spelled as in the text. */
  const values = async (): Promise<Record<string, number>> =>
    Object.fromEntries(
      [...(await text()).matchAll(/^(\w.*) (\S+)$/gm)].map(([, name, value]) => [name, Number(value)]),
    );
  return { ...service, url, text, values };
}

export async function control(simulatorUrl: string, method: string, path: string, body?: object) {
  const response = await fetch(new URL(`/simulator/${path}`, simulatorUrl), {
    method,
    body: body && JSON.stringify(body),
  });
  if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
  return response.status === 204 ? undefined : response.json();
}

/** A server that hangs up on every caller, for as long as the calling test file runs. */
export function useDeadEnd() {
  const server = createServer((socket) => socket.resetAndDestroy());
  const fixture = { address: '' };
  beforeAll(async () => {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    fixture.address = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  });
  afterAll(() => void server.close());
  return fixture;
}
