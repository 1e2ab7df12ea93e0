import { decrypt, type SymmetricKey, sha256 } from '../cryptography.ts';
import type { Compression } from '../packages/archive.ts';
import { type Status, sessionStatus } from '../statuses.ts';

interface DeclaredFile {
  fileSize: number;
  fileHash: string;
}

export interface Part extends DeclaredFile {
  ordinalNumber: number;
  received?: Buffer;
}

export interface Upload extends DeclaredFile {
  compression: Compression;
  isDeclaredOffline: boolean;
  /** In the order of their ordinals. */
  parts: Part[];
}

/** The plain archive, or the status of a session whose parts do not make it. */
export function assemble(upload: Upload, key: SymmetricKey | undefined): Buffer | Status {
  if (!key) return sessionStatus(415);
  const plainParts: Buffer[] = [];
  for (const { ordinalNumber, fileHash, received } of upload.parts) {
    if (!received || sha256(received) !== fileHash)
      return sessionStatus(405, `Part ${ordinalNumber} has another hash.`);
    const plain = decrypt(received, key);
    if (!plain) return sessionStatus(435, `Part ${ordinalNumber} must be encrypted alone, with its own padding.`);
    plainParts.push(plain);
  }
  const archive = Buffer.concat(plainParts);
  if (archive.length === upload.fileSize && sha256(archive) === upload.fileHash) return archive;
  return sessionStatus(405, 'The decrypted parts do not match batchFile. A part must not begin with the IV.');
}
