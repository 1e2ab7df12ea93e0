import forge from 'node-forge';
import { expect, test } from 'vitest';
import { certify, newKey, toDer } from '../test/certificates.ts';
import { loadCertificate } from './certificate.ts';

const password = 'zażółć';
const pairs = { rsa: certify(newKey('rsa')), ec: certify(newKey('ec')) };
const { ec } = pairs;

const pem = ({ certificate }) => Buffer.from(certificate.toString());
const keyFile = ({ privateKey }, format = 'pem', type = 'pkcs8', passphrase) =>
  Buffer.from(privateKey.export({ format, type, ...(passphrase && { cipher: 'aes-256-cbc', passphrase }) }));
const both = (pair) => ({ certificate: pem(pair), key: keyFile(pair) });
const pkcs12 = toDer(
  forge.pkcs12.toPkcs12Asn1(
    forge.pki.privateKeyFromPem(keyFile(pairs.rsa).toString()),
    forge.pki.certificateFromPem(pem(pairs.rsa).toString()),
    password,
    { algorithm: '3des' },
  ),
);

test.each([
  ['rsa', 'pem', 'pkcs8', password],
  ['rsa', 'pem', 'pkcs1', password],
  ['rsa', 'der', 'pkcs1', undefined],
  ['ec', 'pem', 'pkcs8', undefined],
  ['ec', 'pem', 'sec1', password],
  ['ec', 'der', 'pkcs8', password],
  ['ec', 'der', 'sec1', undefined],
])('an %s key in %s %s loads (password: %s)', async (kind, format, type, password) => {
  const pair = pairs[kind];
  const certificate = format === 'pem' ? pem(pair) : pair.certificate.raw;
  const loaded = await loadCertificate({ certificate, key: keyFile(pair, format, type, password), password });
  expect(loaded.privateKey.equals(pair.privateKey)).toBe(true);
  expect(loaded.certificate.raw).toEqual(pair.certificate.raw);
});

test('one PEM file may hold a chain, an outdated certificate and the key, with Windows line ends', async () => {
  const outdated = certify(ec.privateKey, { to: '2026-02-01' });
  const text = [pem(pairs.rsa), pem(outdated), pem(ec), keyFile(ec, 'pem', 'pkcs8', password)].join('');
  const loaded = await loadCertificate({ certificate: Buffer.from(text.replaceAll('\n', '\r\n')), password });
  expect(loaded.certificate.raw).toEqual(ec.certificate.raw);
});

test('a PKCS#12 file loads', async () => {
  expect((await loadCertificate({ certificate: pkcs12, password })).certificate.raw).toEqual(pairs.rsa.certificate.raw);
});

test.each([
  [
    /password does not open the private key/,
    { ...both(ec), key: keyFile(ec, 'pem', 'pkcs8', password), password: 'x' },
  ],
  [
    /password does not open the private key/,
    { ...both(ec), key: keyFile(ec, 'der', 'pkcs8', password), password: 'x' },
  ],
  [/private key is encrypted/, { ...both(ec), key: keyFile(ec, 'pem', 'sec1', password) }],
  [/password does not open the PKCS#12/, { certificate: pkcs12, password: 'żółw' }],
  [/PKCS#12 file is encrypted/, { certificate: pkcs12 }],
  [/does not belong/, { ...both(ec), key: keyFile(pairs.rsa) }],
  [/Give the key file/, { certificate: pem(ec) }],
  [/key file holds no private key/, { ...both(ec), key: pem(ec) }],
  [/key file holds no private key/, { ...both(ec), key: Buffer.from('junk'), password }],
  [/not PEM, DER or PKCS#12/, { certificate: keyFile(ec) }],
  [/not PEM, DER or PKCS#12/, { certificate: Buffer.alloc(0) }],
  [/larger than 1 MB/, { certificate: Buffer.alloc(1_000_001) }],
  [/expired at 2099-01-01/, { ...both(ec), nowMs: Date.parse('2099-01-02') }],
  [/not valid until 2026-01-01/, { ...both(ec), nowMs: Date.parse('2025-12-31') }],
  [/rsa 1024/, both(certify(newKey('rsa', { modulusLength: 1024 })))],
  [/ec secp224r1/, both(certify(newKey('ec', { namedCurve: 'P-224' })))],
])('the error matches %s', async (message, files) => {
  await expect(loadCertificate(files)).rejects.toThrow(message);
});
