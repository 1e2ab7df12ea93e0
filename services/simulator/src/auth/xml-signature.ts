import { constants, createHash, verify, X509Certificate } from 'node:crypto';
import { type C14NOptions, XmlC14NMode, type XmlDocument, XmlElement, type XmlNode } from 'libxml2-wasm';
import { badRequest, type Refusal } from '../refusal.ts';

const NAMESPACES = {
  ds: 'http://www.w3.org/2000/09/xmldsig#',
  xades: 'http://uri.etsi.org/01903/v1.3.2#',
  ec: 'http://www.w3.org/2001/10/xml-exc-c14n#',
};

const INCLUSIVE = 'http://www.w3.org/TR/2001/REC-xml-c14n-20010315';

const CANONICAL_MODES = new Map<string, C14NOptions['mode']>([
  [INCLUSIVE, XmlC14NMode.XML_C14N_1_0],
  ['http://www.w3.org/2006/12/xml-c14n11', XmlC14NMode.XML_C14N_1_1],
  ['http://www.w3.org/2001/10/xml-exc-c14n', XmlC14NMode.XML_C14N_EXCLUSIVE_1_0],
]);

/** KSeF allows the two XPath transforms only as other ways to leave the signature out. */
const WITHOUT_SIGNATURE = [
  'http://www.w3.org/2000/09/xmldsig#enveloped-signature',
  'http://www.w3.org/TR/1999/REC-xpath-19991116',
  'http://www.w3.org/2002/06/xmldsig-filter2',
];

const REFERENCES_MAX = 10;

function invalid(detail: string): Refusal {
  return badRequest(9105, detail);
}

function element(parent: XmlNode, path: string): XmlElement {
  const found = parent.get(path, NAMESPACES);
  if (!(found instanceof XmlElement)) throw invalid(`The signature lacks ${path}.`);
  return found;
}

function algorithmOf(node: XmlNode): string {
  return node.get('@Algorithm')?.content ?? '';
}

function bytesOf(parent: XmlNode, path: string): Buffer {
  return Buffer.from(element(parent, path).content, 'base64');
}

/**
 * Verifies the document's one XAdES signature, enveloped or enveloping, and that it covers `request`.
 * Canonical forms come from libxml2. The certificate's chain is not checked, as in KSeF's test environment.
 */
export function verifySignature(document: XmlDocument, request: XmlElement): X509Certificate {
  const [signature, another] = document.find('//ds:Signature', NAMESPACES);
  if (!signature) throw badRequest(9102, 'The request is not signed.');
  if (another) throw badRequest(9103, 'The request must have one signature.');
  const certificate = readCertificate(signature);
  checkSignedInfo(signature, certificate);
  const properties = element(signature, 'ds:Object/xades:QualifyingProperties/xades:SignedProperties');
  const signer = 'xades:SignedSignatureProperties/*[starts-with(local-name(), "SigningCertificate")]';
  checkDigest(element(properties, `${signer}/xades:Cert/xades:CertDigest`), certificate.raw, 'the certificate');
  const references = signature.find('ds:SignedInfo/ds:Reference', NAMESPACES);
  if (references.length > REFERENCES_MAX) throw invalid(`A signature may have ${REFERENCES_MAX} references.`);
  const covered = references.map((reference) => checkReference(document, signature, reference));
  if (!covered.some((node) => node.isSameNode(properties))) throw invalid('SignedProperties is not signed.');
  if (!covered.some((node) => node.isSameNode(request) || request.parent?.isSameNode(node))) {
    throw invalid('AuthTokenRequest is not signed.');
  }
  return certificate;
}

function readCertificate(signature: XmlNode): X509Certificate {
  const der = bytesOf(signature, 'ds:KeyInfo/ds:X509Data/ds:X509Certificate');
  try {
    return new X509Certificate(der);
  } catch {
    throw badRequest(21115, 'X509Certificate does not hold a certificate.');
  }
}

function checkSignedInfo(signature: XmlNode, { publicKey: key }: X509Certificate): void {
  const signedInfo = element(signature, 'ds:SignedInfo');
  const method = algorithmOf(element(signedInfo, 'ds:SignatureMethod'));
  const [, family, digest, pss] = /#(?:(rsa|ecdsa)-)?(sha1|sha(?:3-)?(?:256|384|512))(-rsa-MGF1)?$/.exec(method) ?? [];
  if (!digest || !family === !pss) throw invalid(`The signature method ${method} is not allowed.`);
  if (key.asymmetricKeyType !== (family === 'ecdsa' ? 'ec' : 'rsa')) throw invalid('The method does not fit the key.');
  const { modulusLength = Infinity, namedCurve = '' } = key.asymmetricKeyDetails ?? {};
  if (modulusLength < 2048 || Number(/\d{3}/.exec(namedCurve)?.[0]) < 256) throw invalid('The key is too short.');
  const signed = canonicalForm(signedInfo, element(signedInfo, 'ds:CanonicalizationMethod'));
  const padding = pss ? constants.RSA_PKCS1_PSS_PADDING : undefined;
  const options = { key, padding, saltLength: constants.RSA_PSS_SALTLEN_DIGEST, dsaEncoding: 'ieee-p1363' } as const;
  if (!verify(digest, signed, options, bytesOf(signature, 'ds:SignatureValue'))) {
    throw invalid('SignatureValue does not match SignedInfo.');
  }
}

/** Gives the element that the reference covers. */
function checkReference(document: XmlDocument, signature: XmlNode, reference: XmlNode): XmlNode {
  const uri = reference.get('@URI')?.content;
  const id = /^#([\w.-]+)$/.exec(uri ?? '')?.[1];
  const [target, rival] = id ? document.find(`//*[@Id="${id}" or @ID="${id}" or @id="${id}"]`) : [document.root];
  if ((!id && uri !== '') || !target || rival) throw invalid(`The reference "${uri}" names no single element here.`);
  const transforms = reference.find('ds:Transforms/ds:Transform', NAMESPACES);
  const canonicalisers = transforms.filter((transform) => !WITHOUT_SIGNATURE.includes(algorithmOf(transform)));
  const excluded = canonicalisers.length < transforms.length ? signature : undefined;
  checkDigest(reference, canonicalForm(target, canonicalisers.at(-1), excluded), `the reference "${uri}"`);
  return target;
}

function checkDigest(holder: XmlNode, bytes: Buffer, what: string): void {
  const method = algorithmOf(element(holder, 'ds:DigestMethod'));
  const digest = /#(sha1|sha(?:3-)?(?:256|384|512))$/.exec(method)?.[1];
  if (!digest) throw invalid(`The digest method ${method} is not allowed.`);
  if (!createHash(digest).update(bytes).digest().equals(bytesOf(holder, 'ds:DigestValue'))) {
    throw invalid(`The digest of ${what} is wrong.`);
  }
}

function canonicalForm(target: XmlNode, method: XmlNode | undefined, excluded?: XmlNode): Buffer {
  const algorithm = method ? algorithmOf(method) : INCLUSIVE;
  const mode = CANONICAL_MODES.get(algorithm.replace(/#(WithComments)?$/, ''));
  if (mode === undefined) throw invalid(`The transform ${algorithm} is not supported.`);
  const prefixes = method?.get('ec:InclusiveNamespaces/@PrefixList', NAMESPACES)?.content.trim().split(/\s+/);
  const options = { mode, inclusiveNamespacePrefixes: prefixes };
  if (!excluded || target.parent) return Buffer.from(target.canonicalizeToString(options));
  return Buffer.from(target.doc.canonicalizeToString({ ...options, isVisible: (node) => !node.isSameNode(excluded) }));
}
