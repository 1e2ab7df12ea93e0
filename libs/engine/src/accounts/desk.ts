import type { InvoiceError } from '@ksef-pipeline/ledger/invoices/status';
import type { Input } from '../intake/input.ts';
import type { InvoiceFilter, PageRequest } from '../operate/filter.ts';
import type { Outcome } from '../outcome/outcome.ts';
import type { Caller } from './login.ts';

/** A refused input is not stored, and has no id. */
export type Receipt = { outcome: Outcome } | { refusal: InvoiceError };

/** `shared` is a UPO that also names invoices of others. */
export type Upo = Uint8Array | 'shared' | undefined;

/** What a key does with invoices. Live keys have one desk and test keys another. */
export interface Desk {
  /** Resolves once the inputs are durable and the wait is over, with a receipt for each, in order. */
  submit(caller: Caller, inputs: Input[], waitMs: number | undefined): Promise<Receipt[]>;
  list(caller: Caller, filter: InvoiceFilter, page: PageRequest): Promise<{ invoices: Outcome[]; next: string | null }>;
  /** Undefined for an invoice that the caller may not see, as for one that does not exist. */
  find(caller: Caller, id: number): Promise<Outcome | undefined>;
  /** Of an invoice that `find` gave. */
  xml(caller: Caller, invoice: Outcome): Promise<Uint8Array | undefined>;
  upo(caller: Caller, invoice: Outcome): Promise<Upo>;
}
