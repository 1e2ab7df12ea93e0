import type { X509Certificate } from 'node:crypto';
import { ParseOption, XmlDocument, XmlElement } from 'libxml2-wasm';
import { badRequest } from '../refusal.ts';
import { type Context, contextIdentifier } from './context.ts';
import { verifySignature } from './xml-signature.ts';

const REQUEST_BYTES_MAX = 100_000;
const NAMESPACE = /^http:\/\/ksef\.mf\.gov\.pl\/auth\/token\/2\.[01]$/;
const CHILDREN = /^Challenge ContextIdentifier SubjectIdentifierType( AuthorizationPolicy)?( Signature)?$/;
const SUBJECT_IDENTIFIER =
  /^(serialNumber=.*((PNOPL|PESEL).*\d{11}|(TINPL|NIP).*\d{10})|organizationIdentifier=.*VATPL.*\d{10})/m;

interface SignedRequest {
  challenge: string;
  context: Context;
  certificate: X509Certificate;
}

/** Reads an AuthTokenRequest whose signature is sound. Anything else is refused with KSeF's code for it. */
export function readSignedRequest(body: Buffer): SignedRequest {
  const document = parse(body);
  try {
    if (document.dtd) throw badRequest(9101, 'The request must not have a DTD.');
    const request = document.get('//*[local-name()="AuthTokenRequest"]');
    if (!(request instanceof XmlElement) || !NAMESPACE.test(request.namespaceUri)) {
      throw badRequest(21401, 'There is no AuthTokenRequest in the namespace of schema 2.0 or 2.1.');
    }
    const certificate = verifySignature(document, request);
    const { challenge, context, subjectType } = readFields(request);
    if (subjectType === 'certificateSubject' && !SUBJECT_IDENTIFIER.test(certificate.subject)) {
      throw badRequest(21115, "The certificate's subject has no NIP or PESEL; use certificateFingerprint.");
    }
    return { challenge, context, certificate };
  } finally {
    document.dispose();
  }
}

function parse(body: Buffer): XmlDocument {
  if (body.length > REQUEST_BYTES_MAX) throw badRequest(9101, `The request is over ${REQUEST_BYTES_MAX} bytes.`);
  try {
    return XmlDocument.fromBuffer(body, { option: ParseOption.XML_PARSE_NONET | ParseOption.XML_PARSE_NO_XXE });
  } catch {
    throw badRequest(21001, 'The request is not well-formed XML.');
  }
}

function readFields(request: XmlElement): { challenge: string; context: Context; subjectType: string } {
  const children = request.find('*') as XmlElement[];
  const [challenge, contextHolder, subject] = children;
  const identifier = contextHolder?.get('*') as XmlElement | null | undefined;
  const context = contextIdentifier.safeParse({ type: identifier?.name, value: identifier?.content }).data;
  const subjectType = subject?.content.trim() ?? '';
  const isInOrder = CHILDREN.test(children.map((child) => child.name).join(' '));
  if (!challenge || !context || !isInOrder || !/^certificate(Subject|Fingerprint)$/.test(subjectType)) {
    throw badRequest(21401, 'Expected Challenge, a valid ContextIdentifier and SubjectIdentifierType, in this order.');
  }
  return { challenge: challenge.content.trim(), context, subjectType };
}
