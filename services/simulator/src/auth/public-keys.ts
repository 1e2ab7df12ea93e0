import { constants, generateKeyPairSync, type KeyObject, privateDecrypt } from 'node:crypto';
import forge from 'node-forge';
import { z } from 'zod';
import { type SymmetricKey, sha256 } from '../cryptography.ts';
import { badRequest } from '../refusal.ts';
import type { AuthorisedCall, Call } from '../route.ts';

const USAGES = ['KsefTokenEncryption', 'SymmetricKeyEncryption'] as const;
const VALID_FROM = '2020-01-01T00:00:00+00:00';
const VALID_TO = '2049-12-31T00:00:00+00:00';
/** Rotation goes round this many sets of keys, since each takes a good part of a second to make. */
const GENERATIONS = 3;

type Usage = (typeof USAGES)[number];

interface KeyPair {
  privateKey: KeyObject;
  published: { certificate: string; certificateId: string; publicKeyId: string };
}

const pairsOfProcess = new Map<string, KeyPair>();

function makePair(usage: Usage): KeyPair {
  const { privateKey, publicKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const signer = forge.pki.privateKeyFromPem(privateKey.export({ type: 'pkcs1', format: 'pem' }).toString());
  const name = [{ name: 'commonName', value: `KSeF simulator ${usage}` }];
  const certificate = forge.pki.createCertificate();
  certificate.publicKey = forge.pki.setRsaPublicKey(signer.n, signer.e);
  certificate.serialNumber = '01';
  certificate.validity = { notBefore: new Date(VALID_FROM), notAfter: new Date(VALID_TO) };
  certificate.setSubject(name);
  certificate.setIssuer(name);
  certificate.sign(signer, forge.md.sha256.create());
  const der = Buffer.from(forge.asn1.toDer(forge.pki.certificateToAsn1(certificate)).getBytes(), 'binary');
  const publicKeyId = sha256(publicKey.export({ type: 'spki', format: 'der' }));
  return { privateKey, published: { certificate: der.toString('base64'), certificateId: sha256(der), publicKeyId } };
}

/** The Ministry's keys: one for tokens and one for symmetric keys. */
export class PublicKeys {
  #generation = 0;

  rotate(): void {
    this.#generation = (this.#generation + 1) % GENERATIONS;
  }

  published(): object[] {
    return USAGES.map((usage) => ({
      ...this.pair(usage).published,
      validFrom: VALID_FROM,
      validTo: VALID_TO,
      usage: [usage],
    }));
  }

  pair(usage: Usage): KeyPair {
    const slot = `${usage} ${this.#generation}`;
    const pair = pairsOfProcess.get(slot) ?? makePair(usage);
    pairsOfProcess.set(slot, pair);
    return pair;
  }
}

export const publicKeyIdField = z.string().length(44).nullish();

/** Undefined when the bytes were not encrypted to the current key with RSA-OAEP and SHA-256. */
export function unwrap(
  { world }: Call,
  { usage, context, publicKeyId }: { usage: Usage; context: string; publicKeyId?: string | null },
  base64: string,
): Buffer | undefined {
  if (world.faults.fire('key_rotated', { context })) world.publicKeys.rotate();
  const { privateKey: key, published } = world.publicKeys.pair(usage);
  if (publicKeyId && publicKeyId !== published.publicKeyId) {
    throw badRequest(21470, `The key ${publicKeyId} is not in use for ${usage}.`);
  }
  try {
    const padding = constants.RSA_PKCS1_OAEP_PADDING;
    return privateDecrypt({ key, padding, oaepHash: 'sha256' }, Buffer.from(base64, 'base64'));
  } catch {
    return undefined;
  }
}

export const encryptionField = z.object({
  encryptedSymmetricKey: z.base64().min(1),
  initializationVector: z.base64().refine((iv) => Buffer.byteLength(iv, 'base64') === 16, 'The IV must be 16 bytes'),
  publicKeyId: publicKeyIdField,
});

export function unwrapSymmetricKey(
  call: AuthorisedCall,
  { encryptedSymmetricKey, initializationVector, publicKeyId }: z.infer<typeof encryptionField>,
): SymmetricKey | undefined {
  const context = call.login.context.value;
  const key = unwrap(call, { usage: 'SymmetricKeyEncryption', context, publicKeyId }, encryptedSymmetricKey);
  return key?.length === 32 ? { key, iv: Buffer.from(initializationVector, 'base64') } : undefined;
}
