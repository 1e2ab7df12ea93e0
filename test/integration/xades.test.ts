import { spawnSync } from 'node:child_process';
import { createHash, X509Certificate } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadCertificate } from '@ksef-pipeline/ksef/certificate';
import { signLoginRequest } from '@ksef-pipeline/ksef/xades';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';

const cwd = mkdtempSync(join(tmpdir(), 'xades-'));
const read = (name) => readFileSync(join(cwd, name));
const password = 'Zażółć-gęślą-1';
const request = {
  challenge: '20270104-CR-461EA5B000-537A6BA15D-D7',
  context: { type: 'Nip', value: '1197690766' },
  signedAtMs: Date.parse('2027-01-04T10:00:00Z'),
};

function run(program, words, ...more) {
  const result = spawnSync(program, [...words.split(' '), ...more], { cwd, encoding: 'utf8' });
  if (result.error) throw new Error(`Install ${program} (Debian package ${program}): ${result.error.message}`);
  return result;
}

function openssl(words, ...more) {
  const { status, stderr } = run('openssl', words, ...more);
  expect(status, stderr).toBe(0);
}

function xmlsec(xml) {
  writeFileSync(join(cwd, 'signed.xml'), xml);
  return run('xmlsec1', '--verify --trusted-pem ca.crt --id-attr:Id SignedProperties signed.xml');
}

beforeAll(() => {
  const subject = '/C=PL/organizationIdentifier=VATPL-1197690766/CN=Urząd & Spółka, test';
  openssl('req -x509 -utf8 -newkey rsa:2048 -nodes -keyout ca.key -out ca.crt -subj', subject);
});
afterAll(() => rmSync(cwd, { recursive: true }));

describe.each([
  ['RSA', 'rsa:2048'],
  // With SHA-1 as the mask's hash, the algorithm's encoding is one that a reader is tempted to rewrite.
  ['RSA under a PSS issuer', 'rsa:2048 -sigopt rsa_padding_mode:pss -sigopt rsa_mgf1_md:sha1'],
  ['P-256', 'ec -pkeyopt ec_paramgen_curve:P-256'],
  ['P-384', 'ec -pkeyopt ec_paramgen_curve:P-384'],
])('%s', (_, newKey) => {
  beforeAll(() => {
    const subject = '/C=PL/serialNumber=TINPL-1197690766/CN=Test';
    openssl(`req -x509 -CA ca.crt -CAkey ca.key -newkey ${newKey} -nodes -keyout a.key -out a.crt -subj`, subject);
  });

  test('xmlsec1 verifies the signature, and sees a change to the request or to the signed properties', async () => {
    const signing = await loadCertificate({ certificate: read('a.crt'), key: read('a.key') });
    const xml = signLoginRequest(request, signing);
    const { status, stderr } = xmlsec(xml);
    expect(status, stderr).toBe(0);
    expect(stderr).toContain('SignedInfo References (ok/all): 2/2');
    expect(xmlsec(xml.replace('<Nip>1197690766', '<Nip>1197690767')).status).not.toBe(0);
    expect(xmlsec(xml.replace('2027-01-04T10', '2027-01-04T11')).status).not.toBe(0);

    expect(xml).toContain(`<ds:DigestValue>${createHash('sha256').update(signing.certificate.raw).digest('base64')}<`);
    expect(xml).toContain('<ds:X509IssuerName>CN=Urząd &amp; Spółka\\, test,2.5.4.97=VATPL-1197690766,C=PL<');
  });

  test.each([
    ['AES-256', '-keypbe AES-256-CBC -certpbe AES-256-CBC -macalg sha256', password],
    ['AES-256 and an ASCII password', '-keypbe AES-256-CBC -certpbe AES-256-CBC -macalg sha256', 'plain'],
    ['AES-256 and no password', '-keypbe AES-256-CBC -certpbe AES-256-CBC -macalg sha256', ''],
    ['3DES', '-keypbe PBE-SHA1-3DES -certpbe PBE-SHA1-3DES -macalg sha1 -CSP Microsoft -keyex', password],
    ['3DES and RC2', '-legacy', password],
  ])('PKCS#12 with %s gives the very certificate and its key', async (_, ciphers, password) => {
    openssl(
      `pkcs12 -export -in a.crt -inkey a.key -certfile ca.crt -out a.p12 ${ciphers} -passout`,
      `pass:${password}`,
    );
    const signing = await loadCertificate({ certificate: read('a.p12'), password });
    expect(signing.certificate.raw).toEqual(new X509Certificate(read('a.crt')).raw);
    expect(xmlsec(signLoginRequest(request, signing)).status).toBe(0);
    await expect(loadCertificate({ certificate: read('a.p12'), password: 'błędne' })).rejects.toThrow('password');
  });
});
