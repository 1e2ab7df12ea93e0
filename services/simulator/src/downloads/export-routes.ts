import { z } from 'zod';
import { encryptionField, unwrapSymmetricKey } from '../auth/public-keys.ts';
import type { SymmetricKey } from '../cryptography.ts';
import { hashedFile, json, type Reply } from '../exchange.ts';
import { newReference } from '../identifiers.ts';
import { compressionField } from '../packages/archive.ts';
import { badRequest, Refusal } from '../refusal.ts';
import { type AuthorisedCall, type Call, type Route, reading, readJson } from '../route.ts';
import { signedLink } from '../signed-links.ts';
import { exportStatus } from '../statuses.ts';
import { DAY_MS, HOUR_MS, timestamp } from '../time.ts';
import type { World } from '../world.ts';
import { buildPackage, type Export, type ExportOrder, type ExportPackage } from './export-package.ts';
import { filtersField, type QueryResult, runQuery } from './query.ts';
import { bodiesNotKept } from './query-routes.ts';

const RUNNING_MAX = 10;
const PACKAGE_MS = DAY_MS;
const STATUS_MS = 7 * DAY_MS;
const LINK_MS = HOUR_MS;

const exportRequest = z.object({
  encryption: encryptionField,
  onlyMetadata: z.boolean().default(false),
  filters: filtersField,
  compressionType: compressionField,
});

function start(call: AuthorisedCall): Reply {
  const { world, nowMs } = call;
  const context = call.login.context.value;
  const order = readJson(call, exportRequest);
  if (!order.onlyMetadata && !world.settings.keepBodies) throw bodiesNotKept();
  const running = [...world.exports.values()].filter((other) => other.context === context && other.status.code === 100);
  if (running.length >= RUNNING_MAX) throw badRequest(21182, `A context may run ${RUNNING_MAX} exports at once.`);
  const key = unwrapSymmetricKey(call, order.encryption);
  const result = runQuery(call, order.filters);
  const started: Export = { context, status: exportStatus(100), completedAtMs: nowMs + world.settings.exportMs };
  const referenceNumber = newReference('EH', nowMs, world.random);
  world.exports.set(referenceNumber, started);
  world.timeline.schedule(started.completedAtMs, () => finish(world, started, order, result, key));
  return json(201, { referenceNumber });
}

function finish(world: World, job: Export, order: ExportOrder, result?: QueryResult, key?: SymmetricKey): void {
  const failed = world.faults.fire('export_failed', { context: job.context });
  if (failed) job.status = exportStatus(failed.code ?? 550);
  else if (!key) job.status = exportStatus(415);
  else if (!result) job.status = exportStatus(420);
  else {
    job.status = exportStatus(200);
    job.package = buildPackage(world, order, result, key);
    scheduleExpiry(world, job);
  }
}

function scheduleExpiry({ timeline }: World, job: Export): void {
  timeline.schedule(job.completedAtMs + PACKAGE_MS, () => {
    job.status = exportStatus(210);
    job.package = undefined;
  });
}

function status(call: AuthorisedCall): Reply {
  const job = call.world.exports.get(call.params[0]);
  if (job?.context !== call.login.context.value) throw badRequest(21175, `There is no export ${call.params[0]}.`);
  if (call.nowMs >= job.completedAtMs + STATUS_MS) throw new Refusal(410, "An export's status is kept for 7 days.");
  return json(200, {
    status: job.status,
    completedDate: job.status.code === 100 ? undefined : timestamp(job.completedAtMs),
    packageExpirationDate: job.package && timestamp(job.completedAtMs + PACKAGE_MS),
    package: job.package && { ...job.package.description, parts: partLinks(call, job.package) },
  });
}

function partLinks(call: Call, { parts, extension }: ExportPackage): object[] {
  const [reference] = call.params;
  return parts.map(({ description }, index) => ({
    ordinalNumber: index + 1,
    partName: `${reference}-${String(index + 1).padStart(3, '0')}.${extension}.aes`,
    method: 'GET',
    url: signedLink(call, `/storage/${reference}/export-parts/${index + 1}`, call.nowMs + LINK_MS),
    ...description,
    expirationDate: timestamp(call.nowMs + LINK_MS),
  }));
}

function downloadPart({ world, params: [reference, ordinal] }: Call): Reply {
  const job = world.exports.get(reference);
  const part = job?.package?.parts[Number(ordinal) - 1];
  if (!job || !part) throw new Refusal(404, 'The package has expired.');
  const reply = hashedFile(part.encrypted, 'application/octet-stream');
  if (!world.faults.fire('export_part_corrupt', { context: job.context })) return reply;
  const body = Buffer.from(part.encrypted);
  body.writeUInt8(body.readUInt8(0) ^ 1, 0);
  return { ...reply, body };
}

export const exportRoutes: Route[] = [
  { on: 'POST /v2/invoices/exports', ...reading, operation: 'export', group: 'invoiceExport', answer: start },
  {
    on: 'GET /v2/invoices/exports/{}',
    ...reading,
    operation: 'export_status',
    group: 'invoiceExportStatus',
    answer: status,
  },
  { on: 'GET /storage/{}/export-parts/{}', access: 'link', operation: 'export_link', answer: downloadPart },
];
