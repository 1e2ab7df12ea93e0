import { randomInt } from 'node:crypto';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type SampleOptions, sampleInvoice, sampleNip } from '@ksef-pipeline/invoice/samples';
import { warsawDate } from '@ksef-pipeline/invoice/warsaw-time';

/** A seller with its own NIP, and so its own budget and numbers at a shared simulator, and a folder to work in. */
export function newSeller(simulatorUrl: string, parentFolder: string, seed = randomInt(2 ** 31)) {
  const nip = sampleNip(seed);
  const cwd = mkdtempSync(join(parentFolder, 'seller-'));
  const issueDate = warsawDate(Date.now());
  const invoice = (number: number, options: Partial<SampleOptions> = {}) =>
    sampleInvoice({ seed: seed + number, sellerNip: nip, number: `FV/${number}`, issueDate, ...options });
  return {
    nip,
    cwd,
    env: { KSEF_URL: simulatorUrl, KSEF_NIP: nip, KSEF_TOKEN: `token-of-${nip}`, KSEF_DATA_DIR: join(cwd, 'data') },
    invoice,
    /** One NDJSON line. */
    event: (number: number, fields: object = {}) =>
      `${JSON.stringify({ client_ref: `order-${number}`, xml: invoice(number), ...fields })}\n`,
    save(path: string, contents: string | Uint8Array): string {
      mkdirSync(dirname(join(cwd, path)), { recursive: true });
      writeFileSync(join(cwd, path), contents);
      return path;
    },
  };
}

export type Seller = ReturnType<typeof newSeller>;
