import { createHash } from 'node:crypto';
import type { Inspection, InspectionRules, InvoiceFacts } from '@ksef-pipeline/invoice/facts';
import type { InvoiceError } from '@ksef-pipeline/ledger/invoices/status';
import { type EventFields, readEvent } from '../intake/event.ts';
import type { Input } from '../intake/input.ts';
import { ChunkBodies, type Segment } from './chunk-bodies.ts';

export type FetchedBody = Uint8Array | { refusal: string };

export interface ChunkRequest {
  /** `fetched` is what the event's `xml_s3` gave. */
  inputs: (Input & { fetched?: FetchedBody })[];
  rules: Omit<InspectionRules, 'offline'>;
  /** False when the verdicts are all that is wanted. */
  keepBodies: boolean;
}

export interface InspectedInput {
  fields: Partial<EventFields>;
  /** Whole unless there is an error. */
  facts: Partial<InvoiceFacts>;
  error: InvoiceError | null;
  hash: string;
  /** An `xml_s3` that was not fetched. The input is invalid unless it is inspected again with that. */
  unfetched: string | undefined;
  /** Whose credentials send it; empty if an invalid input does not say. */
  context: string;
  /** Where its body is: the invoice, or the input itself when that holds none. */
  segment: number;
  offset: number;
  size: number;
}

export interface InspectedChunk {
  inputs: InspectedInput[];
  segments: Segment[];
}

type Inspector = (bytes: Uint8Array, rules: InspectionRules) => Inspection;

/** A segment holds one context's bodies, so that packing its batch never inflates another's invoices. */
export function inspectChunk(inspector: Inspector, request: ChunkRequest): InspectedChunk {
  const bodies = new ChunkBodies();
  const inputs = request.inputs.map((input) => {
    const { bytes, fields, facts, error, hash, unfetched } = inspectInput(inspector, input, request.rules);
    const context = fields.context ?? facts.issuerNip ?? '';
    // Invalid inputs stay in the ledger for longer, and must not keep their neighbours there.
    const { segment, offset } = bodies.add(error ? '' : context, bytes);
    return { fields, facts, error, hash, unfetched, context, segment, offset, size: bytes.length };
  });
  return { inputs, segments: request.keepBodies ? bodies.encode() : [] };
}

type Verdict = Pick<InspectedInput, 'fields' | 'facts' | 'error' | 'hash'> & { bytes: Uint8Array; unfetched?: string };

function inspectInput(
  inspector: Inspector,
  input: ChunkRequest['inputs'][number],
  rules: ChunkRequest['rules'],
): Verdict {
  const event = readEvent(input);
  if (event.kind === 'bad') return unreadable(input, event.fields, event.code, event.message);
  if ('s3Url' in event.body && !input.fetched) {
    const message = 'xml_s3 is not enabled here. Put the invoice in xml or xml_base64.';
    return { ...unreadable(input, event.fields, 'bad_event', message), unfetched: event.body.s3Url };
  }
  const body = 'bytes' in event.body ? event.body.bytes : (input.fetched as FetchedBody);
  if ('refusal' in body) return unreadable(input, event.fields, 'bad_event', body.refusal);
  const inspection = inspector(body, { ...rules, offline: event.fields.offline });
  const error = inspection.kind === 'invalid' ? inspection.defect : null;
  return { fields: event.fields, facts: inspection.facts, error, hash: inspection.hash, bytes: inspection.bytes };
}

function unreadable({ value }: Input, fields: Partial<EventFields>, code: string, message: string): Verdict {
  const hash = createHash('sha256').update(value).digest('base64');
  return { fields, facts: {}, error: { code, message, details: null }, hash, bytes: value };
}
