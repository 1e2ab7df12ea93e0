import { CHUNK_INPUTS_MAX, type Input } from '@ksef-pipeline/engine/intake/input';
import { faultyInvoice, SAMPLE_FAULTS, sampleInvoice, sampleNip } from '@ksef-pipeline/invoice/samples';
import { warsawDate } from '@ksef-pipeline/invoice/warsaw-time';
import type { Chunk } from '../inputs/chunks.ts';

export const DEMO_NIP = sampleNip(1);
/** Room for every oddity below. */
export const DEMO_COUNT_MIN = 100;

const FAULTY_FROM = 20;
const URGENT = [7, 8];
const RIVAL = { of: 40, is: 41 };
const REPEAT = { of: 50, is: 51 };
const OFFLINE = { from: 60, to: 70 };
export const REJECTED_NUMBER = 80;

/** Mostly good invoices; among them one of each usual mistake, a number used twice and a file sent twice. */
export function demoInvoice(number: number): string {
  if (number === REPEAT.is) return demoInvoice(REPEAT.of);
  const options = {
    seed: number,
    sellerNip: DEMO_NIP,
    number: `FV/${number === RIVAL.is ? RIVAL.of : number}`,
    issueDate: warsawDate(Date.now()),
  };
  const fault = SAMPLE_FAULTS[number - FAULTY_FROM];
  return fault ? faultyInvoice({ ...options, fault }) : sampleInvoice(options);
}

function demoInput(number: number): Input {
  const headers = {
    'ksef-urgent': String(URGENT.includes(number)),
    'ksef-offline': String(number >= OFFLINE.from && number < OFFLINE.to),
  };
  return { value: Buffer.from(demoInvoice(number)), format: 'xml', headers, source: `${number}.xml` };
}

export async function* demoChunks(count: number, signal: AbortSignal): AsyncGenerator<Chunk> {
  for (let made = 0; made < count && !signal.aborted; made += CHUNK_INPUTS_MAX) {
    const length = Math.min(CHUNK_INPUTS_MAX, count - made);
    yield { items: Array.from({ length }, (_, index) => demoInput(made + index + 1)), share: (made + length) / count };
  }
}
