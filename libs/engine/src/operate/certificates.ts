import { expiresAtMs, expiryWarning } from '@ksef-pipeline/ksef/certificate';
import type { SigningCertificate } from '@ksef-pipeline/ksef/credentials';
import type { Seller } from '../setup.ts';

export interface SellerCertificate {
  context: string;
  use: 'login' | 'offline';
  /** Null for credentials that cannot be loaded, as an expired certificate cannot. */
  expiresAtMs: number | null;
  /** Given then, and in a certificate's last 30 days. */
  warning: string | undefined;
}

const REREAD_AFTER_MS = 300_000;
/** Someone is probably mending it, and watching. */
const RETRY_AFTER_MS = 10_000;

/** Unlocking a key is slow by design, and a dashboard asks every few seconds. */
const lastRead = new WeakMap<Seller, { staleAtMs: number; certificates: SellerCertificate[] }>();

export async function readCertificates(sellers: Seller[], nowMs: number): Promise<SellerCertificate[]> {
  const found: SellerCertificate[] = [];
  for (const seller of sellers) {
    let known = lastRead.get(seller);
    if (!known || nowMs >= known.staleAtMs) {
      const certificates = await readOwn(seller, nowMs);
      const isBroken = certificates.some(({ use, expiresAtMs }) => use === 'login' && expiresAtMs === null);
      known = { staleAtMs: nowMs + (isBroken ? RETRY_AFTER_MS : REREAD_AFTER_MS), certificates };
      lastRead.set(seller, known);
    }
    found.push(...known.certificates);
  }
  return found;
}

async function readOwn(seller: Seller, nowMs: number): Promise<SellerCertificate[]> {
  const login = await seller.credentials?.().then(
    (read) => ('certificate' in read ? read.certificate : undefined),
    (error: Error) => error.message,
  );
  const given = { login, offline: seller.offlineCertificate ?? seller.offlineProblem };
  return (['login', 'offline'] as const).flatMap((use) => {
    const one = given[use];
    return one === undefined ? [] : { context: seller.context.value, use, ...stateOf(one, nowMs) };
  });
}

function stateOf(
  given: SigningCertificate | string,
  nowMs: number,
): Pick<SellerCertificate, 'expiresAtMs' | 'warning'> {
  if (typeof given === 'string') return { expiresAtMs: null, warning: given };
  return { expiresAtMs: expiresAtMs(given.certificate), warning: expiryWarning(given.certificate, nowMs) };
}
