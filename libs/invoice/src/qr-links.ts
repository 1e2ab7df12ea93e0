import { constants, type KeyObject, type SignKeyObjectInput, sign, type X509Certificate } from 'node:crypto';
import { promisify } from 'node:util';
import type { ContextId } from './context-id.ts';

const HOSTS = { test: 'qr-test.ksef.mf.gov.pl', demo: 'qr-demo.ksef.mf.gov.pl', production: 'qr.ksef.mf.gov.pl' };
const RSA_BITS_MIN = 2048;
const PSS_SALT_BYTES = 32;

type QrEnvironment = keyof typeof HOSTS;

/** A KSeF certificate of type Offline, with its key. */
export interface OfflineCertificate {
  certificate: X509Certificate;
  privateKey: KeyObject;
}

interface LinkedInvoice {
  environment: QrEnvironment;
  sellerNip: string;
  /** SHA-256 of the invoice, in base64. */
  hash: string;
}

function urlSafe(base64: string): string {
  return base64.replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '');
}

/** The link in QR code I, by which anyone can look the invoice up in KSeF. `issueDate` is YYYY-MM-DD. */
export function verificationUrl({
  environment,
  sellerNip,
  issueDate,
  hash,
}: LinkedInvoice & { issueDate: string }): string {
  const dayFirst = `${issueDate.slice(8, 10)}-${issueDate.slice(5, 7)}-${issueDate.slice(0, 4)}`;
  return `https://${HOSTS[environment]}/invoice/${sellerNip}/${dayFirst}/${urlSafe(hash)}`;
}

function signingKey({ certificate, privateKey: key }: OfflineCertificate): SignKeyObjectInput {
  if (!certificate.checkPrivateKey(key)) throw new Error('The offline key does not belong to the offline certificate.');
  const { namedCurve, modulusLength = 0 } = key.asymmetricKeyDetails ?? {};
  if (namedCurve === 'prime256v1') return { key, dsaEncoding: 'ieee-p1363' };
  if (key.asymmetricKeyType?.startsWith('rsa') && modulusLength >= RSA_BITS_MIN) {
    return { key, padding: constants.RSA_PKCS1_PSS_PADDING, saltLength: PSS_SALT_BYTES };
  }
  throw new Error(`An offline certificate needs an ECDSA P-256 key, or an RSA key of at least ${RSA_BITS_MIN} bits.`);
}

/** The link in QR code II, which proves who issued an offline invoice. Rejects a key that KSeF could not verify. */
export async function certificateUrl(
  invoice: LinkedInvoice & { context: ContextId; certificate: OfflineCertificate },
): Promise<string> {
  const { environment, context, sellerNip, hash, certificate } = invoice;
  const serial = certificate.certificate.serialNumber;
  const path = [HOSTS[environment], 'certificate', context.type, context.value, sellerNip, serial, urlSafe(hash)].join(
    '/',
  );
  const signature = await promisify(sign)('sha256', Buffer.from(path), signingKey(certificate));
  return `https://${path}/${signature.toString('base64url')}`;
}
