import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { LEDGER_GAUGES } from '@ksef-pipeline/api/metrics/ledger-gauges';
import { KAFKA_GAUGES } from '@ksef-pipeline/api/metrics/metrics';
import { CONCERN_KINDS } from '@ksef-pipeline/engine/operate/attention';
import { beforeAll, expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { runTool } from '../../infra/servers/tool.ts';
import { useDeadEnd } from '../e2e/dead-end.ts';
import { useSimulator } from '../e2e/fixture.ts';
import { run } from '../e2e/harness.ts';
import { startScraped } from '../e2e/scraped-service.ts';
import { control } from '../e2e/simulator-control.ts';

const pathOf = (path: string) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const read = (path: string) => readFileSync(pathOf(path), 'utf8');
const promtool = (args: string[], input?: string) => runTool('promtool', 'prometheus', args, input);

const ALERTS = 'infra/prometheus/alerts.yml';
const RULE_TESTS = 'infra/prometheus/alerts.test.yml';
const rules = parse(read(ALERTS)).groups[0].rules;
const queries: string[] = JSON.parse(read('infra/grafana/dashboard.json'))
  .panels.flatMap(({ targets }) => targets)
  .map(({ expr }) => expr.replaceAll('$__rate_interval', '5m'));

const simulator = useSimulator(['--light', '--batch-ms', '0']);
const deadEnd = useDeadEnd();
let nip: string;
/** From a service that sent one invoice and then had its token revoked. */
let scrape: string;

beforeAll(async () => {
  const seller = simulator.newSeller();
  nip = seller.nip;
  const service = await startScraped({ ...seller.env, KAFKA_BROKERS: deadEnd.address });
  await run(['submit', '-'], { ...seller, input: seller.event(1) });
  await control(simulator.url, 'POST', 'revocations', { credential: seller.env.KSEF_TOKEN });
  await control(simulator.url, 'PUT', 'faults/access_token_expired', { count: 1 });
  await run(['submit', '-'], { ...seller, input: seller.event(2) });
  scrape = await service.text();
  await service.stop('SIGKILL');
});

function saved(name: string, content: object): string {
  writeFileSync(join(simulator.folder, name), stringify(content));
  return join(simulator.folder, name);
}

test('every alert passes its rule test, and it and every concern has a section in the runbook', async () => {
  await promtool(['test', 'rules', pathOf(RULE_TESTS)]);
  const fired = parse(read(RULE_TESTS))
    .tests.flatMap((one) => one.alert_rule_test)
    .filter(({ exp_alerts }) => exp_alerts.length > 0);
  expect(fired.map(({ alertname }) => alertname)).toEqual(rules.map(({ alert }) => alert));
  const sections = new Map(
    read('docs/runbook.md')
      .split(/^## /m)
      .map((section) => [`docs/runbook.md#${section.split('\n')[0]}`, section]),
  );
  for (const { alert, annotations } of rules) expect(sections.get(annotations.runbook)).toContain(`\`${alert}\``);
  const runbooks = rules.map(({ annotations }) => annotations.runbook);
  for (const kind of CONCERN_KINDS) expect(runbooks).toContain(`docs/runbook.md#${kind}`);
});

test("a real scrape passes promtool's lint, and fires the alert for a revoked token", async () => {
  await promtool(['check', 'metrics'], scrape);
  const input_series = [...scrape.matchAll(/^(ksef_.*) (\S+)$/gm)].map(([, series, value]) => ({
    series,
    values: `${value}x9`,
  }));
  const exp_labels = { severity: 'critical', seller: nip, code: 'credentials' };
  const summary = `Nothing can be sent for seller ${nip}: credentials`;
  const exp_alerts = [{ exp_labels, exp_annotations: { summary, runbook: 'docs/runbook.md#seller_held' } }];
  const alert_rule_test = [
    { alertname: 'KsefSellerHeld', eval_time: '3m', exp_alerts },
    { alertname: 'KsefOutage', eval_time: '9m', exp_alerts: [] },
  ];
  const tests = [{ interval: '1m', input_series, alert_rule_test }];
  await promtool(['test', 'rules', saved('real.yml', { rule_files: [pathOf(ALERTS)], tests })]);
});

test("the dashboard's queries parse, and they and the alerts name only real metrics, labels and label values", async () => {
  const recorded = queries.map((expr, index) => ({ record: `panel_${index}`, expr }));
  await promtool(['check', 'rules', saved('panels.yml', { groups: [{ name: 'panels', rules: recorded }] })]);

  // Some gauges have no series in this scrape, and are known by their declarations.
  const labelsOf = new Map([...LEDGER_GAUGES, ...KAFKA_GAUGES].map(({ name, labels = [] }) => [name, labels]));
  for (const [, name, labels = ''] of scrape.matchAll(/^(\w+)(\{.*\})? /gm)) {
    labelsOf.set(
      name,
      [...labels.matchAll(/(\w+)="/g)].map(([, label]) => label),
    );
  }
  for (const query of [...queries, ...rules.map(({ expr }) => expr)]) {
    const names = query.match(/\b(ksef|process)_\w+/g);
    for (const name of names) {
      expect(labelsOf.has(name), name).toBe(true);
      expect(scrape).toContain(`# TYPE ${name.replace(/_(bucket|sum|count)$/, '')} `);
    }
    const known = ['job', ...names.flatMap((name) => labelsOf.get(name))];
    for (const [, list] of query.matchAll(/by \((.*?)\)/g))
      expect(known, query).toEqual(expect.arrayContaining(list.split(', ')));
    for (const [, label, values] of query.matchAll(/(\w+)(?:=~?|!=)"([^$"]+)"/g)) {
      for (const value of values.split('|'))
        expect(scrape).toMatch(new RegExp(`^${names[0]}\\{.*${label}="${value}"`, 'm'));
    }
  }
});
