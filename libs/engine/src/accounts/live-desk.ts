import { countOwned } from '@ksef-pipeline/ledger/accounts/invoices';
import pLimit from 'p-limit';
import { readInvoiceXml, readUpo, type Storage } from '../archive/documents.ts';
import type { Engine } from '../engine.ts';
import { looksUrgent } from '../intake/event-urgency.ts';
import type { Input } from '../intake/input.ts';
import { searchInvoices } from '../operate/search.ts';
import type { Outcome } from '../outcome/outcome.ts';
import { readOutcomes } from '../outcome/render.ts';
import type { Core } from '../setup.ts';
import { createOutcomeWait } from './await-outcomes.ts';
import type { Desk, Upo } from './desk.ts';
import { gatherInputs } from './gather-inputs.ts';
import type { Caller } from './login.ts';

export type Archive = Storage['archive'];

function isOperator({ key }: Caller): boolean {
  return key.scopes.includes('operate');
}

export function createLiveDesk(engine: Engine, archive: Archive, draining: AbortSignal): Desk {
  const { core } = engine;
  const storage = { ledger: core.ledger, archive };
  const admit = gatherInputs(engine);
  const awaitOutcomes = createOutcomeWait(engine, draining);
  // A UPO is megabytes to inflate and parse, so readers take turns and leave the workers to intake.
  const upoTurn = pLimit(1);
  return {
    async submit({ account }, inputs, waitMs) {
      const admissions = await admit(account.name, inputs);
      const recorded = admissions.flatMap((admission, index) =>
        admission.result === 'refused' ? [] : { id: admission.id, input: inputs[index] as Input },
      );
      const ids = recorded.map(({ id }) => id);
      const urgentIds = recorded.filter(({ input }) => looksUrgent(input)).map(({ id }) => id);
      const outcomes = new Map((await awaitOutcomes({ ids, urgentIds, waitMs })).map((one) => [one.id, one]));
      return admissions.map((admission) =>
        admission.result === 'refused'
          ? { refusal: admission.refusal.error }
          : { outcome: outcomes.get(admission.id) as Outcome },
      );
    },
    list: ({ account }, filter, page) => searchInvoices(core, { ...filter, account: account.name }, page),
    async find(caller, id) {
      const [found] = await readOutcomes(core, [id]);
      return found?.view.account === caller.account.name || isOperator(caller) ? found?.outcome : undefined;
    },
    async xml(caller, { id, seller_nip }) {
      // With no seller it is no invoice, and through `xml_s3` it could be any object under the prefix.
      return seller_nip === null && !isOperator(caller) ? undefined : readInvoiceXml(storage, Number(id));
    },
    upo: (caller, invoice) => upoTurn(() => upoFor(core, storage, caller, invoice)),
  };
}

/** A UPO is signed whole, so it cannot be cut down: an account gets it only if all that it names are its own. */
async function upoFor(core: Core, storage: Storage, caller: Caller, invoice: Outcome): Promise<Upo> {
  const { ksef_number, session_reference } = invoice;
  if (ksef_number === null || session_reference === null) return undefined;
  const page = (await readUpo(storage, session_reference)).find((xml) => xml.includes(ksef_number));
  if (!page || isOperator(caller)) return page;
  const numbers = new Set((await core.tasks.readUpo(page))?.entries.map((entry) => entry.ksefNumber));
  const owned = await countOwned(core.ledger, caller.account.name, [ksef_number, ...numbers]);
  return owned === numbers.size ? page : 'shared';
}
