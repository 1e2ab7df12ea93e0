import type { JSX } from 'preact';
import type { BudgetLeft } from '../api/shapes.ts';
import { minute, number } from '../ui/format.ts';

const LOW_SHARE = 0.2;

export function Gauge({ title, budget }: { title: string; budget: BudgetLeft | undefined }): JSX.Element {
  const { left = null, per_hour: perHour = null, blocked_until: blockedUntil = null } = budget ?? {};
  if (blockedUntil) return <span class="badge critical">Blocked until {minute(blockedUntil)}</span>;
  if (left === null || perHour === null) return <span class="muted">No limit</span>;
  const tone = left === 0 ? 'critical' : left < perHour * LOW_SHARE ? 'warning' : 'busy';
  return (
    <span class={`gauge ${tone}`}>
      <span>
        {number(left)} <span class="muted">/ {number(perHour)}</span>
      </span>
      <progress max={perHour} value={left} aria-label={`${title} left this hour`} />
    </span>
  );
}
