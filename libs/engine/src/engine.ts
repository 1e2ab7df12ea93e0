import { EventEmitter, setMaxListeners } from 'node:events';
import { flushContexts } from '@ksef-pipeline/ledger/contexts';
import { readRefusedInputs } from '@ksef-pipeline/ledger/invoices/insert';
import pLimit from 'p-limit';
import { Budgets } from './budget/budgets.ts';
import type { Input, IntakeOptions } from './intake/input.ts';
import { Intake } from './intake/intake.ts';
import type { Admission } from './intake/record-chunk.ts';
import { inspectionRules } from './intake/rules.ts';
import { Coordinator } from './nodes/coordinator.ts';
import { applySettings, keepUp } from './nodes/upkeep.ts';
import { FallbackTimers } from './online/fallback-timers.ts';
import { fallBack } from './online/offline.ts';
import { readOutcomes } from './outcome/render.ts';
import { subscribe } from './outcome/subscribe.ts';
import { waitUntilResting } from './outcome/wait.ts';
import type { Pipeline } from './pipeline.ts';
import { type Connection, createConnections } from './send/connections.ts';
import { senderDuty } from './send/context-holds.ts';
import { ContextWatch } from './send/context-watch.ts';
import { runSender } from './send/run-sender.ts';
import type { Core, EngineSetup } from './setup.ts';
import { type LedgerStatus, readStatus } from './status.ts';
import { storageShortage } from './storage-shortage.ts';
import { RightOfWay } from './timing/right-of-way.ts';
import { childController, untilAborted } from './timing/signals.ts';

export interface Engine extends Pipeline {
  /** For stages that are started beside the engine. */
  core: Core;
  /** Runs a duty on just one of the nodes that offer it. */
  coordinator: Pick<Coordinator, 'offer' | 'withdraw'>;
  /** By context. Calls through these share the senders' logins and budgets. */
  connections: Map<string, Connection>;
  /** As `record`, and says of each input whether it was new, a repeat, or refused by a quota. */
  admit(inputs: Input[], options: IntakeOptions): Promise<Admission[]>;
  /** The wait of these `offline_fallback` invoices is over: those with no verdict yet become offline invoices. */
  fallBack(ids: string[]): Promise<void>;
  status(): Promise<LedgerStatus>;
  /** Stops sending: what is under way may finish until the deadline. Reads and subscriptions go on working. */
  stop(deadline: AbortSignal): Promise<void>;
  /** Halts all that is left and frees this node's leases. The ledger stays open. */
  close(): Promise<void>;
}

/** Packing is shared fairly: a context has at most one batch waiting for its turn. */
const PACKING_AT_ONCE = 12;
const WAKING_AT_ONCE = 16;

export async function startEngine(setup: EngineSetup): Promise<Engine> {
  const sellersByContext = new Map(setup.sellers.map((seller) => [seller.context.value, seller]));
  const core: Core = {
    ...setup,
    random: setup.random ?? Math.random,
    events: new EventEmitter(),
    rightOfWay: new RightOfWay(setup.clock),
    sellersByContext,
  };
  const { clock, ledger } = core;
  const closing = childController();
  const budgets = new Budgets(ledger, clock);
  const watch = new ContextWatch(core);
  const connections = createConnections(core, budgets, watch);
  const coordinator = new Coordinator(core, (tx) => budgets.storeFinished(tx));
  const timers = new FallbackTimers(core, closing.signal);
  const sizes = () => [...connections.keys()].map((context) => watch.limits(context).batch);
  const rules = () => inspectionRules(clock.nowMs(), core.environment.name === 'production', sizes());
  const intake = new Intake(core, rules, (chunk, admissions) => timers.start(chunk.rows, admissions));

  const sending = core.role === 'reader' ? [] : [...connections];
  if (core.role !== 'reader') {
    await applySettings(core, [...connections.keys()]);
    coordinator.offer('upkeep', (term) => keepUp(core, term));
  }
  await watch.read();
  const turns = { packing: pLimit(PACKING_AT_ONCE), waking: pLimit(WAKING_AT_ONCE) };
  for (const [context, connection] of sending) {
    coordinator.offer(senderDuty(context), (term) => runSender({ core, context, connection, watch, turns }, term));
  }
  await coordinator.start();
  const watching = watch.run(closing.signal);

  const outcomes: Engine['outcomes'] = async (ids) => {
    return (await readOutcomes(core, ids.map(Number))).map(({ outcome }) => outcome);
  };
  return {
    core,
    coordinator,
    connections,
    outcomes,
    admit: (inputs, options) => intake.admit(inputs, options),
    async record(inputs, options) {
      return (await intake.admit(inputs, options)).map((admission) => {
        if (admission.result === 'refused') throw new Error(admission.refusal.error.message);
        return admission.id;
      });
    },
    async waitFor(ids, signal = closing.signal) {
      await waitUntilResting(core, ids.map(Number), signal);
      return outcomes(ids);
    },
    sendNow: (context) => ledger.write((tx) => flushContexts(tx, context)),
    fallBack: (ids) => fallBack(core, ids.map(Number)),
    subscribe: (name, deliver, outcomes = 'all') => subscribe(core, coordinator, { name, deliver, outcomes }),
    async refusedInputs(ids) {
      const rows = await readRefusedInputs(ledger, ids.map(Number));
      return new Map(
        rows.map((row) => [String(row.invoice_id), { value: row.value, headers: JSON.parse(row.headers) }]),
      );
    },
    storageShortage: () => storageShortage(ledger, core.settings.freeBytesMin),
    status: () => readStatus(ledger, clock.nowMs()),
    async stop(deadline) {
      setMaxListeners(0, deadline);
      await untilAborted(intake.drained(), deadline);
      await Promise.all(sending.map(([context]) => coordinator.withdraw(senderDuty(context), deadline)));
    },
    async close() {
      closing.abort();
      await watching;
      await coordinator.close();
    },
  };
}
