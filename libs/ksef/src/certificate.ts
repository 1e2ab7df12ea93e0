import { createPrivateKey, type KeyObject, X509Certificate } from 'node:crypto';
import type { SigningCertificate } from './credentials.ts';
import { describeError } from './exchange.ts';
import { systemClock } from './system-clock.ts';
import { DAY_MS } from './time-units.ts';

export interface CertificateFiles {
  /** PEM or DER, or PKCS#12. A PEM file may hold a chain, and the key too. */
  certificate: Buffer;
  /** PEM or DER, encrypted or not. */
  key?: Buffer | undefined;
  password?: string | undefined;
  nowMs?: number;
}

const FILE_BYTES_MAX = 1_000_000;
const EXPIRY_WARNING_DAYS = 30;
const CURVES = ['prime256v1', 'secp384r1', 'secp521r1', 'brainpoolP256r1', 'brainpoolP384r1', 'brainpoolP512r1'];
const PEM_CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/** Rejects with an error that names the cause and the remedy. */
export async function loadCertificate(files: CertificateFiles): Promise<SigningCertificate> {
  if (Math.max(files.certificate.length, files.key?.length ?? 0) > FILE_BYTES_MAX) {
    throw new Error('The certificate or key file is larger than 1 MB, so it is something else. Check its path.');
  }
  const { certificates, keys } = await readCertificateFile(files);
  if (files.key) keys.push(readKey(files.key, files.password));
  if (keys.length === 0) throw new Error('The certificate file holds no private key. Give the key file as well.');

  // A renewed certificate may share its key with the old one, so the one that lasts longest wins.
  const [pair] = certificates
    .flatMap((certificate) => keys.map((privateKey) => ({ certificate, privateKey })))
    .filter(({ certificate, privateKey }) => certificate.checkPrivateKey(privateKey))
    .sort((a, b) => expiresAtMs(b.certificate) - expiresAtMs(a.certificate));
  if (!pair) throw new Error('The private key does not belong to the certificate. Use the key that was made with it.');
  checkStrength(pair.privateKey);
  checkValidity(pair.certificate, files.nowMs ?? systemClock.nowMs());
  return pair;
}

export function expiresAtMs(certificate: X509Certificate): number {
  return Date.parse(certificate.validTo);
}

/** What to tell the operator in a certificate's last 30 days. */
export function expiryWarning(certificate: X509Certificate, nowMs: number): string | undefined {
  const endMs = expiresAtMs(certificate);
  if (endMs - nowMs > EXPIRY_WARNING_DAYS * DAY_MS) return undefined;
  return `The certificate ${endMs < nowMs ? 'expired' : 'expires'} at ${new Date(endMs).toISOString()}. Obtain a new one from KSeF.`;
}

async function readCertificateFile({ certificate: file, key, password }: CertificateFiles) {
  const blocks = file.toString('latin1').match(PEM_CERTIFICATE) ?? [file];
  const certificates = blocks.flatMap((block) => attempt(() => new X509Certificate(block)) ?? []);
  if (certificates.length > 0) {
    return { certificates, keys: !key && file.includes('PRIVATE KEY-----') ? [readKey(file, password)] : [] };
  }
  const { readPkcs12 } = await import('./pkcs12.ts');
  try {
    return readPkcs12(file, password ?? '');
  } catch (error) {
    if (/password/i.test(describeError(error))) throw passwordError('PKCS#12 file', password);
    throw new Error(
      `The certificate file is not PEM, DER or PKCS#12 that can be read (${describeError(error)}). Check its path.`,
    );
  }
}

function readKey(file: Buffer, password: string | undefined): KeyObject {
  const forms = file.includes('-----BEGIN')
    ? [{ format: 'pem' } as const]
    : (['pkcs8', 'pkcs1', 'sec1'] as const).map((type) => ({ format: 'der', type }) as const);
  for (const form of forms) {
    const key = attempt(() => createPrivateKey({ key: file, ...form, passphrase: password ?? '' }));
    if (key) return key;
  }
  throw isEncrypted(file)
    ? passwordError('private key', password)
    : new Error('The key file holds no private key in PEM or DER. Check its path.');
}

/** A wrong password fails in several ways, so the file is asked and not the error. */
function isEncrypted(keyFile: Buffer): boolean {
  if (keyFile.includes('-----BEGIN')) return keyFile.includes('ENCRYPTED');
  try {
    createPrivateKey({ key: keyFile, format: 'der', type: 'pkcs8' });
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ERR_MISSING_PASSPHRASE';
  }
}

function passwordError(what: string, password: string | undefined): Error {
  return new Error(
    password
      ? `The password does not open the ${what}. Check the password.`
      : `The ${what} is encrypted. Give its password.`,
  );
}

function checkStrength({ asymmetricKeyType: type, asymmetricKeyDetails: details }: KeyObject): void {
  if (type === 'rsa' && (details?.modulusLength ?? 0) >= 2048) return;
  if (type === 'ec' && CURVES.includes(details?.namedCurve ?? '')) return;
  const found = [type, details?.modulusLength ?? details?.namedCurve].filter(Boolean).join(' ');
  throw new Error(`KSeF does not take this key (${found}). Use RSA of at least 2048 bits, or EC of at least 256.`);
}

function checkValidity(certificate: X509Certificate, nowMs: number): void {
  if (nowMs > expiresAtMs(certificate)) throw new Error(expiryWarning(certificate, nowMs));
  const startMs = Date.parse(certificate.validFrom);
  if (nowMs < startMs) {
    throw new Error(
      `The certificate is not valid until ${new Date(startMs).toISOString()}. Wait, or check this machine’s clock.`,
    );
  }
}

function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
