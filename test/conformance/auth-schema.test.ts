import { readFileSync } from 'node:fs';
import { signLoginRequest } from '@ksef-pipeline/ksef/xades';
import { XmlDocument, XsdValidator } from 'libxml2-wasm';
import { expect, test } from 'vitest';
import { certify, newKey, SEAL_SUBJECT } from '../../libs/ksef/test/certificates.ts';
import { referencePath } from './reference-dir.ts';

const CHALLENGE = '20270104-CR-461EA5B000-537A6BA15D-D7';
const NIP = { type: 'Nip', value: '1197690766' };
const key = newKey('ec');

function readSchema() {
  // The pattern for NipVatUe ends in `$`, which is meant as an anchor and which libxml2 takes for a dollar sign.
  return readFileSync(referencePath('schemat_auth_v2-1.xsd'), 'utf8').replaceAll('$"/>', '"/>');
}

/** The schema describes the request before it is signed: it has no place for the signature. */
function validate(signedXml) {
  const schema = XmlDocument.fromString(readSchema());
  const validator = XsdValidator.fromDoc(schema);
  const request = XmlDocument.fromString(signedXml);
  try {
    request.get('/*/ds:Signature', { ds: 'http://www.w3.org/2000/09/xmldsig#' }).remove();
    validator.validate(request);
  } finally {
    for (const resource of [request, validator, schema]) resource.dispose();
  }
}

const sign = (context, subject) =>
  signLoginRequest({ challenge: CHALLENGE, context, signedAtMs: 0 }, certify(key, { subject }));

test.each([
  NIP,
  { type: 'InternalId', value: '1197690766-12345' },
  { type: 'NipVatUe', value: '1197690766-ATU12345678' },
])('a login request for $type fits the schema', (context) => {
  expect(() => validate(sign(context))).not.toThrow();
});

test.each([
  ['certificateSubject', SEAL_SUBJECT],
  ['certificateSubject', [{ name: 'serialNumber', value: 'PNOPL-00000000000' }]],
  ['certificateSubject', [{ name: 'serialNumber', value: 'TINPL-1197690766' }]],
  ['certificateFingerprint', [{ name: 'serialNumber', value: 'IDCDE-1197690766' }]],
  ['certificateFingerprint', [{ name: 'commonName', value: 'NIP 1197690766' }]],
])('%s identifies the subject %j', (identifier, subject) => {
  const xml = sign(NIP, subject);
  expect(xml).toContain(`<SubjectIdentifierType>${identifier}<`);
  expect(() => validate(xml)).not.toThrow();
});

test('the schema refuses a bad context, in which markup stays text', () => {
  expect(() => validate(sign({ type: 'Nip', value: '<1&' }))).toThrow(/'<1&' is not accepted/);
});
