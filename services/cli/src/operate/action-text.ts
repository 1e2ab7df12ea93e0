import type { ActionReport, InvoiceAction } from '@ksef-pipeline/engine/operate/actions';
import { count, counted } from '@ksef-pipeline/engine/words';

const DONE: Record<InvoiceAction, string> = {
  replay: 'replayed',
  release: 'released',
  send_anyway: 'let through',
  cancel: 'cancelled',
  dismiss: 'dismissed',
  republish: 'published again',
};

export const DRY_RUN_NOTE = 'This was a dry run: nothing was changed.\n';

export function actionText({ action, dry_run, matched, done, skipped }: ActionReport): string {
  if (matched === 0) return 'Nothing matches.\n';
  const total = Object.values(done).reduce((sum, number) => sum + number, 0);
  const verb = dry_run ? `would be ${DONE[action]}` : DONE[action];
  const lines = [
    `${counted(total, 'invoice')} ${verb}${total > 0 && action !== 'cancel' ? `: ${countsText(done)}` : ''}`,
    ...skipped.map(({ count: number, message, ids }) => {
      const more = number > ids.length ? ', ...' : '';
      return `${counted(number, 'invoice')} left alone. ${message}\n  ${ids.join(', ')}${more}`;
    }),
  ];
  return `${lines.join('\n')}\n${dry_run ? DRY_RUN_NOTE : ''}`;
}

export function countsText(counts: Record<string, number>): string {
  const present = Object.entries(counts).filter(([, number]) => number > 0);
  return present.map(([name, number]) => `${count(number)} ${name}`).join(', ') || 'none';
}
