import type { Seller } from '@ksef-pipeline/engine/setup';
import type { Credentials, SigningCertificate } from '@ksef-pipeline/ksef/credentials';
import { CommandError, messageOf } from './failure.ts';
import type { Secret } from './settings/declare.ts';
import type { SellerSettings } from './settings/sellers.ts';
import { readSmallFile } from './settings/small-file.ts';

export function hasCredentials({ token, certFile }: SellerSettings): boolean {
  return token !== undefined || certFile !== undefined;
}

/** An offline certificate that cannot be used is the seller's `offlineProblem`, and no error. */
export async function loadSeller(seller: SellerSettings): Promise<Seller> {
  const offline = await readOfflineCertificate(seller).then(
    (offlineCertificate) => ({ offlineCertificate }),
    (error) => ({ offlineProblem: messageOf(error) }),
  );
  const credentials = hasCredentials(seller) ? () => readCredentials(seller) : undefined;
  return { context: seller.context, credentials, ...offline };
}

/** Reads the files each time, so a replaced token or certificate serves the next login. */
export async function readCredentials(seller: SellerSettings): Promise<Credentials> {
  const { context, token, certFile, keyFile, keyPassword } = seller;
  if (certFile) return { certificate: await readCertificate(certFile, keyFile, keyPassword) };
  const text = await token?.();
  if (text) return { token: text };
  throw new CommandError(`The token file of ${context.value} is empty. Put the KSeF token in it.`);
}

export async function readOfflineCertificate(seller: SellerSettings): Promise<SigningCertificate | undefined> {
  const { offlineCertFile, offlineKeyFile, offlineKeyPassword } = seller;
  return offlineCertFile ? readCertificate(offlineCertFile, offlineKeyFile, offlineKeyPassword) : undefined;
}

async function readCertificate(certFile: string, keyFile?: string, password?: Secret): Promise<SigningCertificate> {
  const { loadCertificate } = await import('@ksef-pipeline/ksef/certificate');
  try {
    return await loadCertificate({
      certificate: await readSmallFile(certFile),
      key: keyFile ? await readSmallFile(keyFile) : undefined,
      password: await password?.(),
    });
  } catch (error) {
    throw new CommandError(`cannot use the certificate ${certFile}: ${messageOf(error)}`);
  }
}
