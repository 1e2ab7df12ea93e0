import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

type Verdict = 'pass' | 'stall halfway' | 'lose reply' | 'reset';

/** Stands between a ledger and the test's server, and breaks connections as `judge` says of what the client sends. */
export async function startRelay(databaseUrl: string) {
  const url = new URL(databaseUrl);
  const serverPort = Number(url.port);
  const sockets = new Set<Socket>();
  const listener = createServer((client) => {
    const server = connect(serverPort, '127.0.0.1');
    let verdict: Verdict = 'pass';
    for (const socket of [client, server]) sockets.add(socket.setNoDelay().on('error', () => {}));
    client.on('close', () => server.destroy());
    server.on('close', () => client.end());
    client.on('data', (bytes) => {
      if (verdict !== 'pass') return;
      verdict = relay.judge(bytes.toString('latin1'));
      if (verdict === 'reset') client.destroy();
      else server.write(verdict === 'stall halfway' ? bytes.subarray(0, bytes.length >> 1) : bytes);
    });
    server.on('data', (bytes) => (verdict === 'lose reply' ? client.destroy() : client.write(bytes)));
  });
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  url.port = String((listener.address() as AddressInfo).port);
  const relay = {
    url: url.href,
    judge: (_sent: string): Verdict => 'pass',
    async close() {
      for (const socket of sockets) socket.destroy();
      await once(listener.close(), 'close');
    },
  };
  return relay;
}
