import type { FormName, Package, UploadTarget } from '@ksef-pipeline/ksef/ksef';
import type { SessionRow } from '@ksef-pipeline/ledger/schema';
import { readBodies } from '@ksef-pipeline/ledger/segments';
import { advanceSession, type Member } from '@ksef-pipeline/ledger/sessions';
import pLimit from 'p-limit';
import type { Sender } from '../send/sender.ts';
import { followSession, markClosing } from '../settle/follow.ts';
import { abandonSession } from '../settle/requeue.ts';
import { backoffMs } from '../timing/backoff.ts';

interface Packed {
  session: SessionRow;
  package: Package;
}

type Opened = Packed & { uploads: UploadTarget[] };

/** The batch did not reach KSeF, and its invoices are back in the queue. It has only to wait its turn, or it
 * failed, and the context is held after `holdAfter` setbacks in a row. */
interface Setback {
  setback: { message: string; holdAfter: number } | { resumeAtMs: number };
}

/** `succeeded` is settled once KSeF has given its verdict on the session. */
export type Handover = Setback | { succeeded: Promise<boolean> };

const STEP_INVOICES = 250;
const PART_TRIES = 7;
const FAILED_UPLOADS_TO_HOLD = 3;
/** More than it takes the breaker to open, so that an outage is not taken for this. */
const FAILED_OPENS_TO_HOLD = 10;
const OPEN_WAIT_MAX_MS = 10_000;
const TOO_LARGE = [21157, 21161];
const UNKNOWN_KEY = 21470;

export async function packBatch(sender: Sender, session: SessionRow, members: Member[]): Promise<Packed | Setback> {
  const { events, ledger, rightOfWay, settings, tasks } = sender.core;
  events.emit('sealed', session);
  async function* files(): AsyncGenerator<{ name: string; bytes: Uint8Array }[]> {
    let sinceTurn = 0;
    for await (const bodies of readBodies(ledger, members)) {
      sinceTurn += bodies.length;
      if (sinceTurn >= STEP_INVOICES) {
        sinceTurn = 0;
        await rightOfWay.yield();
      }
      yield bodies.map(({ invoice, bytes }) => ({ name: `${invoice.id}.xml`, bytes }));
    }
  }
  try {
    const { compression, partBytes, spoolDir } = settings;
    const options = { compression, partBytes, spoolDir, rawBytes: session.raw_bytes, signal: sender.halted };
    return { session, package: await tasks.pack(files(), options) };
  } catch (error) {
    sender.halted.throwIfAborted();
    const message = `The batch could not be packed: ${(error as Error).message}`;
    await abandonSession(sender, session, message, 'attempt');
    return { setback: { message, holdAfter: Number.POSITIVE_INFINITY } };
  }
}

export async function openBatch(sender: Sender, packed: Packed): Promise<Opened | Setback> {
  let opened: Opened | Setback | undefined;
  try {
    opened = await open(sender, packed);
    return opened;
  } finally {
    if (!opened || 'setback' in opened) await packed.package.dispose();
  }
}

async function open(sender: Sender, { session, package: pack }: Packed): Promise<Opened | Setback> {
  const batch = { form: session.form as FormName, offline: session.offline === 1, package: pack };
  const result = await sender.access.call((options) => sender.ksef.openBatch(batch, options), {
    waitMaxMs: OPEN_WAIT_MAX_MS,
  });
  if (result.kind === 'done') {
    const { reference, uploads } = result.value;
    const sizes = { package_bytes: pack.size, part_count: pack.parts.length };
    const opened = await sender.write((tx) =>
      advanceSession(tx, session, { state: 'opened', reference, opened_at_ms: tx.nowMs, ...sizes }),
    );
    return { session: opened, package: pack, uploads };
  }
  // If a session was opened after all, it is never closed, and KSeF cancels it.
  const message = `The session could not be opened: ${result.kind === 'throttled' ? 'no budget' : result.message}`;
  const isRefused = result.kind === 'refused' && result.code !== UNKNOWN_KEY;
  const cost = isRefused ? (TOO_LARGE.includes(result.code) ? 'attempt' : 'hold') : 'free';
  await abandonSession(sender, session, message, cost);
  // A denial has held the context already, under its own reason.
  const holdAfter = result.kind === 'denied' ? Number.POSITIVE_INFINITY : FAILED_OPENS_TO_HOLD;
  return { setback: result.kind === 'throttled' ? result : { message, holdAfter } };
}

/** Uploads and closes. The package is kept until KSeF has taken the close, since it may ask for a part again. */
export async function handOver(sender: Sender, opened: Opened): Promise<Handover> {
  let isFollowed = false;
  try {
    const failure = await uploadParts(sender, opened);
    if (failure !== undefined) {
      const message = `Parts could not be uploaded (${failure}). Check the proxy and the firewall.`;
      await abandonSession(sender, opened.session, message, 'free');
      return { setback: { message, holdAfter: FAILED_UPLOADS_TO_HOLD } };
    }
    // From here KSeF may process the batch even if we never hear so.
    const session = await markClosing(sender, opened.session);
    await sender.access.confirm();
    const parts = { upload: () => uploadParts(sender, opened), release: () => opened.package.dispose() };
    isFollowed = true;
    const succeeded = followSession(sender, session, 'close', parts);
    sender.following.start(succeeded);
    return { succeeded };
  } finally {
    if (!isFollowed) await opened.package.dispose();
  }
}

/** Each part is tried again alone. Gives the last failure of a part that never went through. */
async function uploadParts(sender: Sender, { package: pack, uploads }: Opened): Promise<string | undefined> {
  const { clock, events, random, settings } = sender.core;
  const startedAtMs = clock.nowMs();
  let failure: string | undefined;
  await pLimit(settings.uploadConcurrency).map(pack.parts, async (part, index) => {
    for (let tries = 1; failure === undefined; tries++) {
      const result = await sender.ksef.uploadPart(uploads[index] as UploadTarget, part, { signal: sender.halted });
      if (result.kind === 'done') return;
      const message = 'message' in result ? result.message : 'throttled';
      sender.log.warn({ part: part.ordinal, tries }, `An upload failed: ${message}`);
      if (tries === PART_TRIES) failure = message;
      else await clock.sleep(backoffMs(tries, 250, 30_000, random), sender.halted);
    }
  });
  if (failure === undefined) events.emit('uploaded', { bytes: pack.size, durationMs: clock.nowMs() - startedAtMs });
  return failure;
}
