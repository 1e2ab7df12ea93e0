import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { afterAll, beforeAll } from 'vitest';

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
