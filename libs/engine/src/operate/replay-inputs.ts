import { EventEmitter } from 'node:events';
import { extendAction } from '@ksef-pipeline/ledger/actions';
import type { Engine } from '../engine.ts';
import type { Input, IntakeOptions } from '../intake/input.ts';
import { Intake } from '../intake/intake.ts';
import type { Admission } from '../intake/record-chunk.ts';
import type { Core } from '../setup.ts';
import { recordAction } from './action-log.ts';
import type { ActionOptions } from './actions.ts';
import { currentRules } from './current-rules.ts';
import { rehearse } from './rehearse.ts';

/** Inputs read again from where they were kept. */
export interface InputSource {
  /** For the record of actions. */
  selection: Record<string, unknown>;
  channel: Exclude<IntakeOptions['channel'], 'http'>;
  chunks: AsyncIterable<{ account: string; inputs: Input[] }>;
}

export interface InputsReport {
  action: 'replay';
  dry_run: boolean;
  /** A `repeat` is in the ledger already: it is not sent again, and its outcome is published once more. */
  inputs: Record<Admission['result'], number>;
}

/** Takes the inputs in as if they had just arrived. */
export async function replayInputs(
  engine: Pick<Engine, 'core' | 'admit' | 'storageShortage'>,
  { selection, channel, chunks }: InputSource,
  { who, dryRun = false, signal, onDone }: ActionOptions,
): Promise<InputsReport> {
  const { ledger } = engine.core;
  const inputs = { new: 0, repeat: 0, invalid: 0, refused: 0 };
  const intake = dryRun ? await rehearsingIntake(engine.core) : engine;
  const actionId = dryRun ? 0 : await ledger.write((tx) => recordAction(tx, who, 'replay', selection, { inputs }));
  for await (const chunk of chunks) {
    if (signal?.aborted) break;
    const shortage = await engine.storageShortage();
    if (shortage) throw new Error(`${shortage}. Make room, and replay again.`);
    const admissions = await intake.admit(chunk.inputs, { account: chunk.account, channel });
    for (const { result } of admissions) inputs[result] += 1;
    if (dryRun) continue;
    const idsOf = (some: Admission[]): string[] => some.flatMap((admission) => ('id' in admission ? admission.id : []));
    const fresh = idsOf(admissions.filter(({ result }) => result !== 'repeat')).map(Number);
    await ledger.write((tx) => extendAction(tx, actionId, JSON.stringify({ inputs }), fresh));
    onDone?.(idsOf(admissions));
  }
  return { action: 'replay', dry_run: dryRun, inputs };
}

/** Each chunk is undone before the next, so an input that comes twice may count as new twice. */
async function rehearsingIntake(core: Core): Promise<Intake> {
  const rules = await currentRules(core);
  const ledger: Core['ledger'] = { ...core.ledger, write: (work) => rehearse(core.ledger, work) };
  return new Intake(
    { ...core, ledger, events: new EventEmitter() },
    () => rules,
    () => {},
  );
}
