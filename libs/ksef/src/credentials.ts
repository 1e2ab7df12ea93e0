import type { KeyObject, X509Certificate } from 'node:crypto';

/** On whose behalf a login acts. */
export interface Context {
  type: 'Nip' | 'InternalId' | 'NipVatUe';
  value: string;
}

export interface SigningCertificate {
  certificate: X509Certificate;
  privateKey: KeyObject;
}

export type Credentials = { token: string } | { certificate: SigningCertificate };
