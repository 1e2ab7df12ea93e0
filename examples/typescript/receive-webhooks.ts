// Checks the signature of each webhook message, and prints it.
// Usage: KSEF_WEBHOOK_SECRET=whsec_... PORT=9000 npx tsx receive-webhooks.ts
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { Webhook } from 'standardwebhooks';

const webhook = new Webhook(process.env.KSEF_WEBHOOK_SECRET ?? '');

const server = createServer(async (request, response) => {
  try {
    const message = webhook.verify(await buffer(request), request.headers as Record<string, string>);
    // A message may come twice: store it under its webhook-id before you answer.
    console.log(request.headers['webhook-id'], JSON.stringify(message));
    response.writeHead(204).end();
  } catch {
    response.writeHead(401).end();
  }
});
server.listen(Number(process.env.PORT ?? 9000), '127.0.0.1', () => {
  console.log(`Listening on http://127.0.0.1:${(server.address() as AddressInfo).port}/`);
});
