import type { Engine } from '../engine.ts';
import { looksUrgent } from '../intake/event-urgency.ts';
import type { Input } from '../intake/input.ts';
import type { Admission } from '../intake/record-chunk.ts';
import { sharedCalls } from './shared-calls.ts';

/**
 * Admits an HTTP request's inputs. An idle intake starts a chunk for the first input that it sees, so lone bulk
 * invoices that arrive together are handed over together: a commit costs more than several invoices do.
 */
export function gatherInputs(engine: Engine): (account: string, inputs: Input[]) => Promise<Admission[]> {
  const gatherers = new Map<string, (input: Input) => Promise<Admission>>();
  return async (account, inputs) => {
    const admit = (all: Input[]): Promise<Admission[]> => engine.admit(all, { account, channel: 'http' });
    const [first] = inputs;
    if (!first || inputs.length > 1 || looksUrgent(first) || mayNeedS3(first)) return admit(inputs);
    const gather = gatherers.get(account) ?? sharedCalls(admit, RUNS_AT_ONCE);
    gatherers.set(account, gather);
    return [await gather(first)];
  };
}

/** A fetch that fails takes its whole call with it, so such an event shares none. */
function mayNeedS3({ value }: Input): boolean {
  return Buffer.from(value.buffer, value.byteOffset, value.length).includes('xml_s3');
}

/** One is inspected while the other is committed. */
const RUNS_AT_ONCE = 2;
