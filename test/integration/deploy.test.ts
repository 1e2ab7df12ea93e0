import { execFile } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { loadSettings } from '@ksef-pipeline/cli/settings/load';
import { XMLParser } from 'fast-xml-parser';
import { beforeAll, expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { condaProgram } from '../../infra/servers/conda.ts';
import { runTool } from '../../infra/servers/tool.ts';
import { useSimulator } from '../e2e/fixture.ts';
import { startServe } from '../e2e/harness.ts';

const INFRA = fileURLToPath(new URL('../../infra', import.meta.url));
/** What `serve` allows itself after the drain's deadline. */
const CLOSING_MS = 3000;

const ksef = useSimulator(['--light']);
const read = (path: string) => readFileSync(join(INFRA, path), 'utf8');
const stopMs = (settings) => settings.process.drainDeadline + CLOSING_MS;
let compose: ReturnType<typeof JSON.parse>;
let kubernetes: typeof compose;

beforeAll(async () => {
  const composeArgs = ['-f', join(INFRA, 'compose/compose.yaml'), 'config', '--format', 'json'];
  compose = JSON.parse(
    await runTool(await condaProgram('docker-compose', 'docker-compose'), 'docker-compose', composeArgs),
  );
  const kubectl = await condaProgram('kubernetes-client', 'kubectl');
  const manifests = parseAllDocuments(
    await runTool(kubectl, 'kubernetes-client', ['kustomize', join(INFRA, 'kubernetes')]),
  );
  kubernetes = Object.fromEntries(manifests.map((document) => [document.get('kind'), document.toJS()]));
});

test.each(['pipeline-1', 'pipeline-2'])(
  "Compose gives %s valid settings that name the file's own services",
  async (name) => {
    const { environment, build, depends_on, stop_grace_period } = compose.services[name];
    const settings = await loadSettings({}, environment);
    const urls = [
      settings.ksef.baseUrl,
      await settings.database.url(),
      environment.S3_ENDPOINT,
      `kafka://${settings.kafka.brokers}`,
    ];
    expect(urls.map((url) => new URL(url).hostname)).toEqual(['simulator', 'postgres', 's3', 'kafka']);
    expect(Object.keys(compose.services)).toEqual(expect.arrayContaining(['kafka', ...Object.keys(depends_on)]));
    expect(new URL(urls[1]).password).toBe(compose.services.postgres.environment.POSTGRES_PASSWORD);
    expect(existsSync(join(build.context, build.dockerfile))).toBe(true);
    expect(Number.parseInt(stop_grace_period, 10) * 1000).toBeGreaterThan(stopMs(settings));
  },
);

test('Compose publishes ports on loopback only', () => {
  const ports = Object.values(compose.services).flatMap((service) => service.ports ?? []);
  expect(new Set(ports.map((port) => port.host_ip))).toEqual(new Set(['127.0.0.1']));
});

test('a pod gets valid settings, keeps its state elsewhere, and has time to drain', async () => {
  const pod = kubernetes.Deployment.spec.template.spec;
  const [container] = pod.containers;
  const mountOf = (name: string) => container.volumeMounts.find((mount) => mount.name === name).mountPath;
  const mounted = (text: string) =>
    text.replaceAll(mountOf('secrets'), ksef.folder).replaceAll(mountOf('config'), ksef.folder);
  writeFileSync(join(ksef.folder, 'config.yaml'), mounted(kubernetes.ConfigMap.data['config.yaml']));
  writeFileSync(join(ksef.folder, 'ksef-token'), 'token');
  writeFileSync(join(ksef.folder, 'database-url'), 'postgres://127.0.0.1/ksef');
  const env = Object.fromEntries(container.env.map(({ name, value }) => [name, mounted(value)]));
  const settings = await loadSettings({ config: env.KSEF_CONFIG }, env);
  expect([await settings.database.url(), settings.archive.s3.bucket]).toEqual([
    'postgres://127.0.0.1/ksef',
    'ksef-archive',
  ]);
  expect(container.ports).toMatchObject([{ containerPort: settings.http.port }]);
  const waitMs = Number(container.lifecycle.preStop.exec.command[1]) * 1000;
  expect(pod.terminationGracePeriodSeconds * 1000).toBeGreaterThan(waitMs + stopMs(settings));
});

test('the Service, the disruption budget and the settings all reach the pods', () => {
  const { Deployment, Service, PodDisruptionBudget, ConfigMap } = kubernetes;
  const { labels } = Deployment.spec.template.metadata;
  expect([Service.spec.selector, PodDisruptionBudget.spec.selector.matchLabels]).toEqual([labels, labels]);
  expect(Deployment.spec.template.spec.volumes[0].configMap.name).toBe(ConfigMap.metadata.name);
});

test("a running service passes the pod's probes and the image's health check, and a stopped one fails it", async () => {
  const serve = await startServe({ env: ksef.newSeller().env });
  const [, url, port] = await serve.output(/"url":"(http:\/\/127\.0\.0\.1:(\d+))[^"]*","msg":"listening"/);
  const { startupProbe, livenessProbe, readinessProbe } = kubernetes.Deployment.spec.template.spec.containers[0];
  for (const probe of [startupProbe, livenessProbe, readinessProbe]) {
    expect((await fetch(url + probe.httpGet.path)).status).toBe(200);
  }
  const [, ...args] = JSON.parse(/^HEALTHCHECK .* CMD (.*)$/m.exec(read('docker/Dockerfile'))[1]);
  const check = () => promisify(execFile)(process.execPath, args, { env: { KSEF_HTTP_PORT: port } });
  await check();
  await serve.stop();
  await expect(check()).rejects.toMatchObject({ code: 1 });
});

test('systemd and Windows wait for the drain', async () => {
  const needMs = stopMs(await loadSettings({}, { KSEF_URL: ksef.url }));
  const [, systemdSeconds] = /^TimeoutStopSec=(\d+)$/m.exec(read('systemd/ksef-pipeline.service'));
  const { stoptimeout } = new XMLParser().parse(read('windows/ksef-pipeline-service.xml'), true).service;
  for (const seconds of [systemdSeconds, stoptimeout])
    expect(Number.parseInt(seconds, 10) * 1000).toBeGreaterThan(needMs);
});
