import { updateContexts } from '@ksef-pipeline/ledger/contexts';
import { assertLease } from '@ksef-pipeline/ledger/leases';
import { readLiveSessions, readUnsettled } from '@ksef-pipeline/ledger/sessions';
import { planBatches } from '../batch/planner.ts';
import type { Term } from '../nodes/coordinator.ts';
import { OnlineLane } from '../online/lane.ts';
import { fallBack } from '../online/offline.ts';
import { followSession, markClosing } from '../settle/follow.ts';
import { abandonSession } from '../settle/requeue.ts';
import { revisitHeld } from '../settle/revisit.ts';
import type { Core } from '../setup.ts';
import { Alarm } from '../timing/alarm.ts';
import { childController, untilAborted } from '../timing/signals.ts';
import { TaskGroup } from '../timing/task-group.ts';
import { Access } from './access.ts';
import type { Connection } from './connections.ts';
import { UNKNOWN_SELLER } from './context-holds.ts';
import type { ContextWatch } from './context-watch.ts';
import type { Sender, Turns } from './sender.ts';

/** How long a drain waits for KSeF's verdicts once everything has been handed over. */
const VERDICT_GRACE_MS = 3000;

export interface SenderSetup {
  core: Core;
  context: string;
  connection: Connection;
  watch: ContextWatch;
  turns: Turns;
}

/** Sends one context's invoices for as long as the term lasts. Any failure ends it, to start again from the ledger. */
export async function runSender(setup: SenderSetup, term: Term): Promise<void> {
  const { clock } = setup.core;
  const halting = childController(term.halted);
  const sender = createSender(setup, term, halting);
  const background = new TaskGroup((error) => halting.abort(error));
  let failure: unknown;
  try {
    await recover(sender);
    background.start(sender.access.watch());
    background.start(revisitHeld(sender));
    sender.sending.start(planBatches(sender));
    sender.sending.start(new OnlineLane(sender).run());
    await sender.sending.ended();
    await untilAborted(
      Promise.race([sender.following.ended(), clock.sleep(VERDICT_GRACE_MS, sender.halted)]),
      sender.halted,
    );
  } finally {
    if (halting.signal.aborted && !term.halted.aborted) failure = halting.signal.reason;
    halting.abort();
    await Promise.all([sender.sending.ended(), sender.following.ended(), background.ended()]);
  }
  if (failure) throw failure;
}

/**
 * KSeF never processes a batch that was not closed, so one that had not reached `closing` goes back to the queue.
 * Any other session may hold invoices, and only KSeF can say.
 */
async function recover(sender: Sender): Promise<void> {
  const { context, core, following, state, write } = sender;
  const { hold, outage_since_ms } = state();
  if (outage_since_ms !== null || (hold !== null && JSON.parse(hold).code === UNKNOWN_SELLER)) {
    await write((tx) => updateContexts(tx, [context], { hold: null, outage_since_ms: null }));
  }
  for (const session of await readLiveSessions(core.ledger, context)) {
    // Whoever was waiting for these has waited through a crash.
    if (session.lane === 'online')
      await fallBack(
        core,
        (await readUnsettled(core.ledger, session.id)).map(({ id }) => id),
      );
    const isUnclosed = session.state === 'sealed' || session.state === 'opened';
    if (isUnclosed && session.lane === 'batch') await abandonSession(sender, session, 'interrupted', 'free');
    else following.start(followSession(sender, isUnclosed ? await markClosing(sender, session) : session, 'ask'));
  }
}

function createSender(setup: SenderSetup, term: Term, halting: AbortController): Sender {
  const { core, context, connection, watch, turns } = setup;
  const alarms: { alarm: Alarm; when: Parameters<Sender['alarm']>[0] }[] = [];
  const fail = (error: unknown): void => halting.abort(error);
  const parts: Omit<Sender, 'access'> = {
    core,
    context,
    log: core.log.child({ context }),
    ksef: connection.ksef,
    budget: connection.budget,
    limits: () => watch.limits(context),
    state: () => watch.state(context),
    alarm(when) {
      const alarm = new Alarm(core.clock);
      alarms.push({ alarm, when });
      return alarm;
    },
    write: (work) =>
      core.ledger.write(async (tx) => {
        await assertLease(tx, term.lease);
        return work(tx);
      }),
    turns,
    sending: new TaskGroup(fail),
    following: new TaskGroup(fail),
    stopping: childController(term.stopping, halting.signal).signal,
    halted: halting.signal,
  };
  const access = new Access(parts, () => {
    for (const { alarm } of alarms) alarm.ring();
  });
  watch.listen(context, halting.signal, (state, before) => {
    if (before.hold !== null && state.hold === null) access.retryNow();
    for (const { alarm, when } of alarms) if (state.urged !== before.urged || when?.(state)) alarm.ring();
  });
  return { ...parts, access };
}
