import { createCipheriv, createDecipheriv, hash } from 'node:crypto';

export interface SymmetricKey {
  key: Buffer;
  iv: Buffer;
}

export function sha256(bytes: Buffer | string): string {
  return hash('sha256', bytes, 'base64');
}

export function encrypt(plain: Buffer, { key, iv }: SymmetricKey): Buffer {
  const cipher = createCipheriv('aes-256-cbc', key, iv);
  return Buffer.concat([cipher.update(plain), cipher.final()]);
}

/** Undefined when the length or the padding is wrong. */
export function decrypt(encrypted: Buffer, { key, iv }: SymmetricKey): Buffer | undefined {
  const decipher = createDecipheriv('aes-256-cbc', key, iv);
  try {
    return Buffer.concat([decipher.update(encrypted), decipher.final()]);
  } catch {
    return undefined;
  }
}
