import { createPrivateKey, type KeyObject, X509Certificate } from 'node:crypto';
import forge from 'node-forge';

const { asn1, pkcs12, pki } = forge;

/** Every certificate and key in a PKCS#12 file. Node cannot open these, least of all the RC2 ones from older Windows. */
export function readPkcs12(file: Buffer, password: string): { certificates: X509Certificate[]; keys: KeyObject[] } {
  const bags = open(file, password).safeContents.flatMap((contents) => contents.safeBags);
  // forge decodes RSA and leaves every other kind as it found it.
  const certificates = bags
    .filter((bag) => bag.type === pki.oids.certBag)
    .map((bag) => new X509Certificate(toDer(bag.cert ? encodeCertificate(bag.cert) : bag.asn1)));
  const keys = bags
    .filter((bag) => bag.type !== pki.oids.certBag)
    .map((bag) => (bag.key ? pki.wrapRsaPrivateKey(pki.privateKeyToAsn1(bag.key)) : bag.asn1))
    .map((key) => createPrivateKey({ key: toDer(key), format: 'der', type: 'pkcs8' }));
  return { certificates, keys };
}

function open(file: Buffer, password: string): forge.pkcs12.Pkcs12Pfx {
  const parse = () => asn1.fromDer(file.toString('latin1'));
  try {
    return pkcs12.pkcs12FromAsn1(parse(), password);
  } catch (error) {
    // The MAC takes the password as UTF-16 and AES as UTF-8, but forge gives both the same string.
    // So with a letter outside ASCII the MAC passes and decryption fails: decrypt again, without the MAC.
    const utf8 = Buffer.from(password).toString('latin1');
    if (utf8 === password || /MAC/.test(String(error))) throw error;
    const pfx = parse();
    return pkcs12.pkcs12FromAsn1({ ...pfx, value: pfx.value.slice(0, 2) }, utf8);
  }
}

/** forge rewrites the signature algorithm in its own way; the signed part holds the original, which must be the same. */
function encodeCertificate(certificate: forge.pki.Certificate): forge.asn1.Asn1 {
  const whole = pki.certificateToAsn1(certificate);
  const fields = certificate.tbsCertificate.value as forge.asn1.Asn1[];
  (whole.value as unknown[])[1] = fields.find((field) => field.type === asn1.Type.SEQUENCE);
  return whole;
}

function toDer(value: forge.asn1.Asn1): Buffer {
  return Buffer.from(asn1.toDer(value).getBytes(), 'latin1');
}
