import { type KeyLike, type KeyObject, sign, type X509Certificate } from 'node:crypto';
import { type SignatureAlgorithm, SignedXml } from 'xml-crypto';
import type { Context, SigningCertificate } from './credentials.ts';
import { sha256 } from './encryption.ts';

const EXCLUSIVE_C14N = 'http://www.w3.org/2001/10/xml-exc-c14n#';
const ENVELOPED = 'http://www.w3.org/2000/09/xmldsig#enveloped-signature';
const SHA256 = 'http://www.w3.org/2001/04/xmlenc#sha256';
const RSA_SHA256 = 'http://www.w3.org/2001/04/xmldsig-more#rsa-sha256';
const ECDSA_SHA256 = 'http://www.w3.org/2001/04/xmldsig-more#ecdsa-sha256';

/** The forms in which KSeF finds a PESEL or a NIP in a certificate's subject. */
const NAMES_A_TAXPAYER =
  /(^| \+ )(serialNumber=.*((PNOPL|PESEL).*\d{11}|(TINPL|NIP).*\d{10})|organizationIdentifier=.*VATPL.*\d{10})/m;

/** OpenSSL's names for attributes that have no keyword in RFC 2253, which other readers know only by number. */
const ATTRIBUTE_OIDS: Record<string, string> = {
  SN: '2.5.4.4',
  serialNumber: '2.5.4.5',
  GN: '2.5.4.42',
  organizationIdentifier: '2.5.4.97',
  emailAddress: '1.2.840.113549.1.9.1',
};

/** XML signatures carry ECDSA's two numbers side by side, not in DER. */
class EcdsaSha256 implements SignatureAlgorithm {
  getAlgorithmName = () => ECDSA_SHA256;

  getSignature(signedInfo: string, key: KeyLike): string {
    return sign('sha256', Buffer.from(signedInfo), { key: key as KeyObject, dsaEncoding: 'ieee-p1363' }).toString(
      'base64',
    );
  }

  verifySignature(): boolean {
    throw new Error('Login requests are only signed here, never verified');
  }
}

/** An `AuthTokenRequest` with an enveloped XAdES-BES signature. */
export function signLoginRequest(
  request: { challenge: string; context: Context; signedAtMs: number },
  { certificate, privateKey }: SigningCertificate,
): string {
  const signer = new SignedXml({
    privateKey,
    publicCert: certificate.toString(),
    canonicalizationAlgorithm: EXCLUSIVE_C14N,
    signatureAlgorithm: privateKey.asymmetricKeyType === 'ec' ? ECDSA_SHA256 : RSA_SHA256,
    objects: [{ content: qualifyingProperties(certificate, request.signedAtMs) }],
  });
  signer.SignatureAlgorithms[ECDSA_SHA256] = EcdsaSha256;
  signer.addReference({
    xpath: '/*',
    isEmptyUri: true,
    transforms: [ENVELOPED, EXCLUSIVE_C14N],
    digestAlgorithm: SHA256,
  });
  signer.addReference({
    xpath: "//*[local-name()='SignedProperties']",
    type: 'http://uri.etsi.org/01903#SignedProperties',
    transforms: [EXCLUSIVE_C14N],
    digestAlgorithm: SHA256,
  });
  signer.computeSignature(loginRequest(request.challenge, request.context, certificate), {
    prefix: 'ds',
    attrs: { Id: 'Signature' },
  });
  return signer.getSignedXml();
}

function loginRequest(challenge: string, context: Context, { subject }: X509Certificate): string {
  const identifiedBy = NAMES_A_TAXPAYER.test(subject) ? 'certificateSubject' : 'certificateFingerprint';
  return [
    '<?xml version="1.0" encoding="utf-8"?>',
    '<AuthTokenRequest xmlns="http://ksef.mf.gov.pl/auth/token/2.1">',
    `<Challenge>${escapeText(challenge)}</Challenge>`,
    `<ContextIdentifier><${context.type}>${escapeText(context.value)}</${context.type}></ContextIdentifier>`,
    `<SubjectIdentifierType>${identifiedBy}</SubjectIdentifierType>`,
    '</AuthTokenRequest>',
  ].join('');
}

function qualifyingProperties(certificate: X509Certificate, signedAtMs: number): string {
  return [
    '<xades:QualifyingProperties xmlns:xades="http://uri.etsi.org/01903/v1.3.2#" Target="#Signature">',
    '<xades:SignedProperties Id="SignedProperties"><xades:SignedSignatureProperties>',
    `<xades:SigningTime>${new Date(signedAtMs).toISOString()}</xades:SigningTime>`,
    '<xades:SigningCertificate><xades:Cert><xades:CertDigest>',
    `<ds:DigestMethod Algorithm="${SHA256}"/><ds:DigestValue>${sha256(certificate.raw)}</ds:DigestValue>`,
    '</xades:CertDigest><xades:IssuerSerial>',
    `<ds:X509IssuerName>${escapeText(issuerName(certificate))}</ds:X509IssuerName>`,
    `<ds:X509SerialNumber>${BigInt(`0x${certificate.serialNumber}`)}</ds:X509SerialNumber>`,
    '</xades:IssuerSerial></xades:Cert></xades:SigningCertificate>',
    '</xades:SignedSignatureProperties></xades:SignedProperties></xades:QualifyingProperties>',
  ].join('');
}

/** Node gives one escaped attribute a line, in the reverse of RFC 2253's order. */
function issuerName({ issuer }: X509Certificate): string {
  const attributes = issuer.split('\n').map((line) => line.replace(/^\w+/, (name) => ATTRIBUTE_OIDS[name] ?? name));
  return attributes.reverse().join(',');
}

function escapeText(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}
