import { createHash } from 'node:crypto';
import type { Outcome } from '@ksef-pipeline/engine/outcome/outcome';
import type { Seller } from '../../e2e/seller.ts';
import { control } from '../../e2e/simulator-control.ts';

const PAGE = 100_000;

async function acceptedByKsef(url: string): Promise<{ hash: string; ksef_number: string }[]> {
  const pages = [];
  do pages.push(await control(url, 'GET', `invoices?offset=${pages.length * PAGE}&limit=${PAGE}`));
  while (pages.at(-1).length === PAGE);
  return pages.flat();
}

/** The hash that each `client_ref` of `seller.event` must end with. */
export function hashesOf(seller: Seller, numbers: number[]): Map<string, string> {
  const hash = (number: number) => createHash('sha256').update(seller.invoice(number)).digest('base64');
  return new Map(numbers.map((number) => [`order-${number}`, hash(number)]));
}

export const NO_FINDINGS = {
  withoutOutcome: [],
  notAccepted: [],
  wrongNumber: [],
  twoIds: [],
  neverProduced: [],
  strayAtKsef: [],
  duplicatesReceived: { batch: 0, online: 0 },
};

/** Compares what was produced, what the outcome topic says, and what the simulator holds. Lists the first few of each. */
export async function audit(simulatorUrl: string, produced: Map<string, string>, outcomes: Outcome[]) {
  const accepted = await acceptedByKsef(simulatorUrl);
  const numberByHash = new Map(accepted.map(({ hash, ksef_number }) => [hash, ksef_number]));
  const hashes = new Set(produced.values());
  const lastByRef = new Map(outcomes.map((outcome) => [outcome.client_ref, outcome]));
  const isWrong = ({ client_ref, status, hash, ksef_number }: Outcome) =>
    hash !== produced.get(String(client_ref)) ||
    ksef_number !== (status === 'accepted' ? numberByHash.get(hash) : null);
  const findings = {
    withoutOutcome: [...produced.keys()].filter((ref) => !lastByRef.has(ref)),
    notAccepted: [...lastByRef.values()].filter(({ status }) => status !== 'accepted'),
    wrongNumber: outcomes.filter(isWrong),
    twoIds: outcomes.filter(({ id, client_ref }) => id !== lastByRef.get(client_ref)?.id),
    neverProduced: outcomes.filter(({ client_ref }) => !produced.has(String(client_ref))),
    strayAtKsef: accepted.filter(({ hash }) => !hashes.has(hash)),
  };
  return {
    ...Object.fromEntries(Object.entries(findings).map(([name, found]) => [name, found.slice(0, 3)])),
    duplicatesReceived: (await control(simulatorUrl, 'GET', 'summary')).duplicates_received,
  };
}
