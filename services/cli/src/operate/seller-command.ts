import { actOnSellers, type SellerAction, type SellerReport } from '@ksef-pipeline/engine/operate/sellers';
import { counted } from '@ksef-pipeline/engine/words';
import type { Command } from 'commander';
import { type CommonOptions, commonOptions } from '../options/common.ts';
import { print, printJson } from '../report/output.ts';
import { DRY_RUN_NOTE } from './action-text.ts';
import { operatorName } from './operator-name.ts';
import { withReader } from './with-reader.ts';

export interface SellerOptions extends CommonOptions {
  dryRun?: boolean;
}

const DONE: Record<SellerAction, string> = { pause: 'paused', resume: 'resumed', send_now: 'asked to send now' };

export function sellerOptions(command: Command): Command {
  return commonOptions(command)
    .argument('[seller]', 'its NIP; without one, every seller')
    .option('--dry-run', 'say what would happen');
}

/** Reports on the last of the actions. */
export function runOnSellers(
  actions: SellerAction[],
  seller: string | undefined,
  options: SellerOptions,
): Promise<void> {
  return withReader(options, async ({ engine }) => {
    const reports: SellerReport[] = [];
    for (const action of actions) {
      reports.push(await actOnSellers(engine.core, action, seller, { who: operatorName(), dryRun: options.dryRun }));
    }
    const report = reports.at(-1) as SellerReport;
    const done = `${report.dry_run ? 'would be ' : ''}${actions.map((action) => DONE[action]).join(' and ')}`;
    const lines = report.sellers.map(
      ({ context, queued }) => `${context} ${done}; ${counted(queued, 'invoice')} queued\n`,
    );
    const text =
      (lines.join('') || 'No seller is in the settings or the ledger.\n') + (report.dry_run ? DRY_RUN_NOTE : '');
    await (options.json ? printJson(report) : print(text));
  });
}
