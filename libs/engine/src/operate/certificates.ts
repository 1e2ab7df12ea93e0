import { expiresAtMs, expiryWarning } from '@ksef-pipeline/ksef/certificate';
import type { Seller } from '../setup.ts';

export interface SellerCertificate {
  context: string;
  use: 'login' | 'offline';
  expiresAtMs: number;
  /** Given in its last 30 days, and after. */
  warning: string | undefined;
}

const REREAD_AFTER_MS = 300_000;

/** Unlocking a key is slow by design, and a dashboard asks every few seconds. */
const lastRead = new WeakMap<Seller[], { atMs: number; certificates: Promise<SellerCertificate[]> }>();

/** Credentials that cannot be read are left out: they hold their seller, which is told as such. */
export function readCertificates(sellers: Seller[], nowMs: number): Promise<SellerCertificate[]> {
  const known = lastRead.get(sellers);
  if (known && nowMs - known.atMs < REREAD_AFTER_MS) return known.certificates;
  const certificates = readAll(sellers, nowMs);
  lastRead.set(sellers, { atMs: nowMs, certificates });
  return certificates;
}

async function readAll(sellers: Seller[], nowMs: number): Promise<SellerCertificate[]> {
  const found: SellerCertificate[] = [];
  for (const { context, credentials, offlineCertificate } of sellers) {
    const login = await credentials?.().catch(() => undefined);
    const pairs = {
      login: login && 'certificate' in login ? login.certificate : undefined,
      offline: offlineCertificate,
    };
    for (const use of ['login', 'offline'] as const) {
      const certificate = pairs[use]?.certificate;
      if (!certificate) continue;
      const expiry = { expiresAtMs: expiresAtMs(certificate), warning: expiryWarning(certificate, nowMs) };
      found.push({ context: context.value, use, ...expiry });
    }
  }
  return found;
}
