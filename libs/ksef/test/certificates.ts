import { createPublicKey, generateKeyPairSync, sign, X509Certificate } from 'node:crypto';
import forge from 'node-forge';

const { asn1, pki } = forge;

export const SEAL_SUBJECT = [
  { name: 'countryName', value: 'PL' },
  { type: '2.5.4.97', value: 'VATPL-1197690766' },
  { name: 'commonName', value: 'Żuraw & Syn, pieczęć', valueTagClass: asn1.Type.UTF8 },
];

export function newKey(type, options = type === 'rsa' ? { modulusLength: 2048 } : { namedCurve: 'P-256' }) {
  return generateKeyPairSync(type, options).privateKey;
}

const issuerKey = newKey('rsa');

/** A certificate for a key of any kind. forge takes only RSA, so the subject's key is put in afterwards. */
export function certify(privateKey, { subject = SEAL_SUBJECT, from = '2026-01-01', to = '2099-01-01' } = {}) {
  const draft = pki.createCertificate();
  const signer = pki.privateKeyFromPem(issuerKey.export({ format: 'pem', type: 'pkcs1' }));
  draft.publicKey = pki.setRsaPublicKey(signer.n, signer.e);
  draft.serialNumber = '01f20a5d352ae590ffffffff';
  draft.validity = { notBefore: new Date(from), notAfter: new Date(to) };
  draft.setSubject(subject);
  draft.setIssuer(SEAL_SUBJECT);
  draft.siginfo.algorithmOid = pki.oids.sha256WithRSAEncryption;
  draft.signatureOid = pki.oids.sha256WithRSAEncryption;
  draft.tbsCertificate = pki.getTBSCertificate(draft);
  const publicKey = createPublicKey(privateKey).export({ format: 'der', type: 'spki' });
  draft.tbsCertificate.value[6] = asn1.fromDer(publicKey.toString('latin1'));
  draft.signature = sign('sha256', toDer(draft.tbsCertificate), issuerKey).toString('latin1');
  return { certificate: new X509Certificate(toDer(pki.certificateToAsn1(draft))), privateKey };
}

export function toDer(value) {
  return Buffer.from(asn1.toDer(value).getBytes(), 'latin1');
}
