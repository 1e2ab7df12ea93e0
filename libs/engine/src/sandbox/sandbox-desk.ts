import { readSandboxPage, readSandboxRow } from '@ksef-pipeline/ledger/accounts/sandbox';
import { slices } from '@ksef-pipeline/ledger/bulk';
import { decodeSegment } from '@ksef-pipeline/ledger/segment-codec';
import type { Desk, Receipt } from '../accounts/desk.ts';
import type { Input } from '../intake/input.ts';
import { newRow } from '../intake/new-row.ts';
import { inspectionRules } from '../intake/rules.ts';
import { BadRequest, cutPage, pageOf } from '../operate/filter.ts';
import type { Core } from '../setup.ts';
import { type Inspected, recordInSandbox } from './record.ts';

const RECORDED_AT_ONCE = 100;

/** Inspects as the live desk does, makes up the outcome at once, and keeps it in a table that no sender reads. */
export function createSandboxDesk(core: Core): Desk {
  const { ledger } = core;
  return {
    async submit({ account }, inputs) {
      const receipts: Receipt[] = [];
      for (const slice of slices(inputs, RECORDED_AT_ONCE)) {
        const inspected = await inspect(core, account.name, slice);
        receipts.push(...(await ledger.write((tx) => recordInSandbox(tx, account, inspected))));
      }
      return receipts;
    },
    async list({ account }, filter, page) {
      const { client_ref, invoice_number, ksef_number, error_code, status: statuses, ...others } = filter;
      const [unknown] = Object.keys(others);
      if (unknown) throw new BadRequest(`${unknown}: the sandbox does not have this filter`);
      const { limit, lastId: belowId } = pageOf(page);
      const equal = { account: account.name, client_ref, invoice_number, ksef_number, error_code };
      const found = await readSandboxPage(ledger, { equal, statuses, belowId }, limit + 1);
      const { rows, next } = cutPage(found, limit, (row) => row.id);
      return { invoices: rows.map((row) => JSON.parse(row.outcome)), next };
    },
    async find({ account }, id) {
      const row = await readSandboxRow(ledger, account.name, id);
      return row && JSON.parse(row.outcome);
    },
    async xml({ account }, { id }) {
      const row = await readSandboxRow(ledger, account.name, Number(id));
      return row && Buffer.from(row.body_base64, 'base64');
    },
    upo: async () => undefined,
  };
}

async function inspect({ clock, environment, tasks }: Core, account: string, inputs: Input[]): Promise<Inspected[]> {
  const rules = inspectionRules(clock.nowMs(), environment.name === 'production');
  const chunk = await tasks.inspect({ inputs, rules, keepBodies: true }, false);
  const segments = chunk.segments.map((segment) => decodeSegment(segment.bytes));
  return chunk.inputs.map((found, index) => ({
    invoice: newRow(inputs[index] as Input, { account, channel: 'http' }, found),
    body: (segments[found.segment] as Buffer).subarray(found.offset, found.offset + found.size),
  }));
}
