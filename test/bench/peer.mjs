// ksef-client-ts at its best: it validates and packs one batch while the last one waits for KSeF. Nothing is durable.
import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';
import { createTarGz, KSeFClient, uploadBatchParsed, validateBatch } from 'ksef-client-ts';

const BATCH_INVOICES = 10_000;
const UPLOAD = { compressionType: 'TarGz', parallelism: 8, pollOptions: { intervalMs: 250, maxAttempts: 2400 } };

const origin = new URL(process.env.KSEF_URL).origin;
const client = new KSeFClient({ baseUrl: origin, baseQrUrl: origin, lighthouseUrl: origin, rateLimit: null });
await client.loginWithToken(process.env.KSEF_TOKEN, process.env.KSEF_NIP);

async function* batches(path) {
  let batch = [];
  for await (const line of createInterface({ input: createReadStream(path) })) {
    batch.push({ fileName: `${batch.length}.xml`, xml: JSON.parse(line).xml });
    if (batch.length < BATCH_INVOICES) continue;
    yield batch;
    batch = [];
  }
  if (batch.length > 0) yield batch;
}

async function send(archive) {
  const { upo } = await uploadBatchParsed(client, archive, UPLOAD);
  for (const page of upo.parsed)
    process.stdout.write(page.dokumenty.map((entry) => `${entry.numerKSeFDokumentu}\n`).join(''));
}

let waiting;
for await (const batch of batches(process.argv[2])) {
  const { valid, results } = await validateBatch(batch);
  if (!valid) throw new Error(JSON.stringify(results.find(({ result }) => !result.valid)));
  const archive = await createTarGz(batch.map(({ fileName, xml }) => ({ fileName, content: Buffer.from(xml) })));
  await waiting;
  waiting = send(archive);
}
await waiting;
