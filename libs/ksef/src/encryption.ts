import {
  type Cipher,
  constants,
  createCipheriv,
  createDecipheriv,
  createHash,
  type Decipher,
  type KeyObject,
  publicEncrypt,
  randomBytes,
} from 'node:crypto';
import type { SessionKey } from './ksef.ts';

/** One of KSeF's keys, with the id by which a request names it. */
export interface PublicKey {
  id: string;
  key: KeyObject;
}

export function sha256(bytes: Uint8Array): string {
  return createHash('sha256').update(bytes).digest('base64');
}

export function newSessionKey(): SessionKey {
  return { key: randomBytes(32), iv: randomBytes(16) };
}

/** Every invoice and part is encrypted alone under the session's key and IV, and carries no IV prefix. */
export function sessionCipher({ key, iv }: SessionKey): Cipher {
  return createCipheriv('aes-256-cbc', key, iv);
}

export function sessionDecipher({ key, iv }: SessionKey): Decipher {
  return createDecipheriv('aes-256-cbc', key, iv);
}

/** RSA-OAEP with SHA-256 as both hash and MGF1, in Base64. */
export function encryptFor({ key }: PublicKey, secret: Uint8Array): string {
  return publicEncrypt({ key, padding: constants.RSA_PKCS1_OAEP_PADDING, oaepHash: 'sha256' }, secret).toString(
    'base64',
  );
}

/** The `encryption` field of a request. */
export function encryptionInfo(publicKey: PublicKey, { key, iv }: SessionKey): Record<string, string> {
  return {
    encryptedSymmetricKey: encryptFor(publicKey, key),
    initializationVector: iv.toString('base64'),
    publicKeyId: publicKey.id,
  };
}
