import type { X509Certificate } from 'node:crypto';
import type { Seller } from '../setup.ts';

export interface SellerCertificate {
  context: string;
  use: 'login' | 'offline';
  certificate: X509Certificate;
}

const REREAD_AFTER_MS = 300_000;

/** Unlocking a key is slow by design, and a dashboard asks every few seconds. */
const lastRead = new WeakMap<Seller[], { atMs: number; certificates: Promise<SellerCertificate[]> }>();

/** Credentials that cannot be read are left out: they hold their seller, which is told as such. */
export function readCertificates(sellers: Seller[], nowMs: number): Promise<SellerCertificate[]> {
  const known = lastRead.get(sellers);
  if (known && nowMs - known.atMs < REREAD_AFTER_MS) return known.certificates;
  const certificates = readAll(sellers);
  lastRead.set(sellers, { atMs: nowMs, certificates });
  return certificates;
}

async function readAll(sellers: Seller[]): Promise<SellerCertificate[]> {
  const found: SellerCertificate[] = [];
  for (const { context, credentials, offlineCertificate } of sellers) {
    const login = await credentials?.().catch(() => undefined);
    const pairs = {
      login: login && 'certificate' in login ? login.certificate : undefined,
      offline: offlineCertificate,
    };
    for (const use of ['login', 'offline'] as const) {
      const certificate = pairs[use]?.certificate;
      if (certificate) found.push({ context: context.value, use, certificate });
    }
  }
  return found;
}
