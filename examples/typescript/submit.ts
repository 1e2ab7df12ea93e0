// Sends invoice files in one batch request, and prints a line for each.
// Usage: KSEF_API_KEY=... npx tsx submit.ts a.xml b.xml
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

interface Result {
  status?: string;
  ksef_number?: string | null;
  error: { code: string; message: string } | null;
}

const { KSEF_API_URL = 'http://127.0.0.1:8080', KSEF_API_KEY } = process.env;
const TRIES_MAX = 5;

/** Every try carries the same Idempotency-Key, so a lost reply never becomes a second submission. */
async function submit(invoices: object[]): Promise<Result[]> {
  const headers = {
    authorization: `Bearer ${KSEF_API_KEY}`,
    'content-type': 'application/json',
    'idempotency-key': randomUUID(),
    prefer: 'wait=10',
  };
  const request = { method: 'POST', headers, body: JSON.stringify({ invoices }) };
  for (let tries = 1; tries <= TRIES_MAX; tries++) {
    const reply = await fetch(`${KSEF_API_URL}/v1/invoices/batch`, request).catch(() => undefined);
    if (reply?.ok) return ((await reply.json()) as { results: Result[] }).results;
    if (reply && reply.status !== 429 && reply.status < 500) throw new Error(await reply.text());
    await sleep(1000 * Number(reply?.headers.get('retry-after') ?? tries));
  }
  throw new Error(`${KSEF_API_URL} did not take the batch in ${TRIES_MAX} tries`);
}

const paths = process.argv.slice(2);
const results = await submit(
  paths.map((path) => ({ client_ref: basename(path, '.xml'), xml_base64: readFileSync(path, 'base64') })),
);
for (const [index, { status = 'refused', ksef_number, error }] of results.entries()) {
  console.log(paths[index], status, ksef_number ?? error?.message ?? '');
}
