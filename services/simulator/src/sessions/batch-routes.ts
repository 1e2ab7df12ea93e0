import { z } from 'zod';
import { encryptionField, unwrapSymmetricKey } from '../auth/public-keys.ts';
import { empty, json, type Reply } from '../exchange.ts';
import { formField } from '../invoices/forms.ts';
import { compressionField } from '../packages/archive.ts';
import { badRequest, Refusal } from '../refusal.ts';
import { type AuthorisedCall, type Call, type Route, readJson, sha256Field, writing } from '../route.ts';
import { signedLink } from '../signed-links.ts';
import { sessionStatus } from '../statuses.ts';
import { MINUTE_MS } from '../time.ts';
import type { Part, Upload } from './batch-package.ts';
import { processBatch } from './batch-processing.ts';
import { checkOpen, openSession, type Session, sessionOf, setStatus } from './session.ts';

const PARTS_MAX = 50;
/** 100 MB, and the block of padding that encryption adds. */
export const PART_BYTES_MAX = 100_000_016;
const UPLOAD_MS_PER_PART = 20 * MINUTE_MS;
const UPLOAD_HEADERS = { 'x-ms-blob-type': 'BlockBlob' };

const openRequest = z.object({
  formCode: formField.refine((form) => form.code.value !== 'PEF', 'PEF forms go online only'),
  batchFile: z.object({
    fileSize: z.int().min(1).max(5_000_000_000),
    fileHash: sha256Field,
    compressionType: compressionField,
    fileParts: z
      .array(z.object({ ordinalNumber: z.int().min(1), fileSize: z.int().min(1), fileHash: sha256Field }))
      .min(1),
  }),
  encryption: encryptionField,
  offlineMode: z.boolean().default(false),
});

function checkedParts(declared: Part[]): Part[] {
  if (declared.length > PARTS_MAX) throw badRequest(21161, `A package may have ${PARTS_MAX} parts.`);
  if (declared.some((part) => part.fileSize > PART_BYTES_MAX)) throw badRequest(21157, 'A part is over 100 MB.');
  const ordinals = new Set(declared.map((part) => part.ordinalNumber));
  if (ordinals.size < declared.length) throw badRequest(21405, 'Two parts have the same ordinalNumber.');
  return declared.toSorted((a, b) => a.ordinalNumber - b.ordinalNumber);
}

function open(call: AuthorisedCall): Reply {
  const { world, nowMs } = call;
  const { formCode: form, batchFile, encryption, offlineMode } = readJson(call, openRequest);
  const { fileSize, fileHash, compressionType: compression } = batchFile;
  const parts = checkedParts(batchFile.fileParts);
  const upload: Upload = { fileSize, fileHash, compression, isDeclaredOffline: offlineMode, parts };
  const key = unwrapSymmetricKey(call, encryption);
  const validUntilMs = nowMs + UPLOAD_MS_PER_PART * parts.length;
  const session = openSession(world, {
    lane: 'batch',
    owner: call.login,
    form,
    openedAtMs: nowMs,
    validUntilMs,
    key,
    upload,
  });
  scheduleExpiry(call, session);
  const partUploadRequests = parts.map(({ ordinalNumber }) => ({
    ordinalNumber,
    method: 'PUT',
    url: signedLink(call, `/storage/${session.reference}/batch-parts/${ordinalNumber}`, validUntilMs),
    headers: UPLOAD_HEADERS,
  }));
  return json(201, { referenceNumber: session.reference, partUploadRequests });
}

function scheduleExpiry({ world }: Call, session: Session): void {
  world.timeline.schedule(session.validUntilMs, (atMs) => {
    if (session.status.code !== 100) return;
    session.upload = undefined;
    setStatus(session, sessionStatus(440, 'The time for upload and close has passed.'), atMs);
  });
}

function uploadPart({ world, params: [reference, ordinal], headers, body }: Call): Reply {
  const session = world.sessions.get(reference);
  const part = session?.upload?.parts.find(({ ordinalNumber }) => String(ordinalNumber) === ordinal);
  if (!session || !part) throw new Refusal(403, 'The session takes no more uploads.');
  if (headers['x-ms-blob-type'] !== UPLOAD_HEADERS['x-ms-blob-type'])
    throw new Refusal(400, 'x-ms-blob-type is missing.');
  if (headers['content-length'] !== String(body.length)) throw new Refusal(400, 'An upload needs its Content-Length.');
  const scope = { context: session.owner.context.value };
  if (!world.faults.fire('part_lost', scope)) part.received = body;
  const slow = world.faults.fire('upload_slow', scope);
  return { ...empty(201), delayMs: slow && (1000 * body.length) / (slow.bytesPerSecond ?? 1_000_000) };
}

async function close(call: AuthorisedCall): Promise<Reply> {
  const { world, nowMs } = call;
  const session = sessionOf(call, 'batch');
  if (world.faults.fire('close_session_unknown', { context: session.owner.context.value })) {
    throw badRequest(21173, `There is no session ${session.reference}.`);
  }
  const upload = completeUpload(session);
  session.upload = undefined;
  session.closedAtMs = nowMs;
  setStatus(session, sessionStatus(150), nowMs);
  const processed = processBatch(world, session, upload, nowMs);
  if (!world.settings.background) await processed;
  else processed.catch((error: Error) => setStatus(session, sessionStatus(500, error.message), nowMs));
  return empty(204);
}

function completeUpload(session: Session): Upload {
  if (!session.upload && session.closedAtMs === undefined) throw badRequest(21208, 'The session was cancelled.');
  checkOpen(session);
  const upload = session.upload as Upload;
  for (const { ordinalNumber, fileSize, received } of upload.parts) {
    if (!received) throw badRequest(21205, `Part '${ordinalNumber}' was not uploaded.`);
    if (received.length !== fileSize) throw badRequest(21157, `Part '${ordinalNumber}' is not of its declared size.`);
  }
  return upload;
}

export const batchRoutes: Route[] = [
  { on: 'POST /v2/sessions/batch', ...writing, operation: 'batch_open', group: 'batchSession', answer: open },
  { on: 'PUT /storage/{}/batch-parts/{}', access: 'link', operation: 'upload', answer: uploadPart },
  {
    on: 'POST /v2/sessions/batch/{}/close',
    ...writing,
    operation: 'batch_close',
    group: 'batchSessionClose',
    answer: close,
  },
];
