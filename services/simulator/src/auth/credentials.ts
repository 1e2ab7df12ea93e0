import { z } from 'zod';
import type { Settings } from '../options.ts';

const permission = z.enum(['InvoiceRead', 'InvoiceWrite']);

export type Permission = z.infer<typeof permission>;

export const grant = z.strictObject({
  /** A KSeF token, or a certificate's SHA-256 fingerprint in hexadecimal. */
  credential: z.string().min(1),
  /** Any context unless given. */
  context: z.string().optional(),
  /** Both unless given. */
  permissions: z.array(permission).optional(),
});

export type Grant = z.infer<typeof grant>;

export type CredentialKind = 'token' | 'certificate';

/** Who may log in. A kind of credential with no list admits everyone who is not revoked. */
export class Credentials {
  readonly #grants: Record<CredentialKind, Grant[]>;
  readonly #isClosed: Record<CredentialKind, boolean>;
  readonly #revoked = new Set<string>();

  constructor({ tokens, certificates }: Settings) {
    this.#grants = { token: [], certificate: [] };
    this.#isClosed = { token: tokens !== undefined, certificate: certificates !== undefined };
    for (const token of tokens ?? []) this.grant('token', token);
    for (const certificate of certificates ?? []) this.grant('certificate', certificate);
  }

  /** Also lifts a revocation. The latest grant for a credential and context counts. */
  grant(kind: CredentialKind, added: Grant): void {
    const credential = canonical(added.credential);
    this.#revoked.delete(credential);
    this.#grants[kind].unshift({ ...added, credential });
  }

  revoke(credential: string): void {
    this.#revoked.add(canonical(credential));
  }

  isRevoked(credential: string): boolean {
    return this.#revoked.has(canonical(credential));
  }

  /** Undefined when the credential is not known in this context. */
  permissionsOf(kind: CredentialKind, credential: string, context: string): Permission[] | undefined {
    const grants = this.#grants[kind].filter((entry) => entry.credential === canonical(credential));
    if (grants.length === 0 && !this.#isClosed[kind]) return permission.options;
    const found = grants.find((entry) => (entry.context ?? context) === context);
    return found && (found.permissions ?? permission.options);
  }
}

/** Fingerprints are written with and without colons, in either case. */
function canonical(credential: string): string {
  return /^([0-9a-f]{2}:?){32}$/i.test(credential) ? credential.replaceAll(':', '').toLowerCase() : credential;
}
