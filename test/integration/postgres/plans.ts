import pg from 'pg';
import { vi } from 'vitest';

/** With these, the server sends each statement's executed plan to its client as a notice. */
export const EXPLAIN_SETTINGS = {
  shared_preload_libraries: 'auto_explain',
  'auto_explain.log_min_duration': '0',
  'auto_explain.log_analyze': 'on',
  'auto_explain.log_buffers': 'on',
  'auto_explain.log_timing': 'off',
  'auto_explain.log_format': 'json',
  'auto_explain.log_level': 'notice',
};

type Step = Record<string, number> & { Plans?: Step[] };

/** What each statement of `work` cost, in rows handled by its busiest step and in pages visited. */
export async function costsOf(work: () => Promise<unknown>) {
  const emit = vi.spyOn(pg.Client.prototype, 'emit');
  await work();
  const notices = emit.mock.calls.filter(([event]) => event === 'notice').map(([, notice]) => notice.message);
  emit.mockRestore();
  return notices.map((notice: string) => {
    const { 'Query Text': query, Plan: plan } = JSON.parse(notice.slice(notice.indexOf('{')));
    return {
      query,
      rows: rowsOf(plan),
      pages: plan['Shared Hit Blocks'] + plan['Shared Read Blocks'],
      plan: outline(plan),
    };
  });
}

function rowsOf(step: Step): number {
  const each = ['Actual Rows', 'Rows Removed by Filter', 'Rows Removed by Join Filter'].map((name) => step[name] ?? 0);
  return Math.max(each.reduce((a, b) => a + b) * (step['Actual Loops'] ?? 1), ...(step.Plans ?? []).map(rowsOf));
}

function outline(step: Step): string {
  return `${step['Index Name'] ?? step['Node Type']}${step.Plans ? `(${step.Plans.map(outline).join(', ')})` : ''}`;
}
