import type { Owner } from '../auth/logins.ts';
import type { SymmetricKey } from '../cryptography.ts';
import { newReference } from '../identifiers.ts';
import type { Form } from '../invoices/forms.ts';
import type { Invoice } from '../invoices/invoice.ts';
import { badRequest } from '../refusal.ts';
import type { AuthorisedCall } from '../route.ts';
import { type Status, sessionStatus } from '../statuses.ts';
import { MINUTE_MS } from '../time.ts';
import type { World } from '../world.ts';
import type { Upload } from './batch-package.ts';

export type Lane = 'batch' | 'online';

interface Opening {
  lane: Lane;
  owner: Owner;
  form: Form;
  openedAtMs: number;
  validUntilMs: number;
  /** Missing when the client's key could not be decrypted. */
  key?: SymmetricKey;
  /** A batch's package, until it is closed or expires. */
  upload?: Upload;
}

export interface Session extends Opening {
  reference: string;
  status: Status;
  updatedAtMs: number;
  closedAtMs?: number;
  upoAtMs?: number;
  invoices: Invoice[];
  acceptedCount: number;
  failedCount: number;
  isInMaintenance?: boolean;
  isPlanted?: boolean;
}

export function openSession(world: World, opening: Opening): Session {
  const session: Session = {
    ...opening,
    reference: newReference(opening.lane === 'batch' ? 'SB' : 'SO', opening.openedAtMs, world.random),
    status: sessionStatus(100),
    updatedAtMs: opening.openedAtMs,
    invoices: [],
    acceptedCount: 0,
    failedCount: 0,
  };
  world.sessions.set(session.reference, session);
  return session;
}

export function setStatus(session: Session, status: Status, atMs: number): void {
  session.status = status;
  session.updatedAtMs = atMs;
}

/** Ends a session whose invoices all have their verdicts. */
export function conclude(world: World, session: Session, atMs: number): void {
  if (session.invoices.length === 0) setStatus(session, sessionStatus(440, 'No invoices were sent.'), atMs);
  else if (session.acceptedCount === 0) setStatus(session, sessionStatus(445), atMs);
  else {
    const late = world.faults.fire('upo_late', { context: session.owner.context.value });
    session.upoAtMs = atMs + (late ? (late.durationMs ?? MINUTE_MS) : 0);
    setStatus(session, sessionStatus(200), atMs);
  }
}

/** The session that the path names. Another context's does not exist for the caller. */
export function sessionOf({ world, login, params: [reference] }: AuthorisedCall, lane?: Lane): Session {
  const session = world.sessions.get(reference);
  if (session?.owner.context.value !== login.context.value || (lane && session.lane !== lane)) {
    throw badRequest(21173, `There is no session ${reference}.`);
  }
  return session;
}

export function checkOpen(session: Session): void {
  if (session.status.code !== 100) throw badRequest(21180, `The session has status ${session.status.code}.`);
}
