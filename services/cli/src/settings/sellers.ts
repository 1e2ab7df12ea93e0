import { normalizeContext } from '@ksef-pipeline/invoice/context-id';
import { z } from 'zod';
import { pathSetting, secretSetting, section, setting } from './declare.ts';

const HINT = 'The variables KSEF_NIP, KSEF_TOKEN and KSEF_CERT_FILE describe a seller besides those in a settings file';

const context = z
  .string({ error: ({ input }) => (input === undefined ? `is required. ${HINT}` : undefined) })
  .transform((text, check) => {
    const id = normalizeContext(text);
    if (!id) check.addIssue(`must be a NIP of ten digits with a right checksum, or another context, not "${text}"`);
    return id ?? z.NEVER;
  });

const declared = z.object({
  nip: setting(context, {
    env: 'KSEF_NIP',
    about:
      'The context to log in to: a NIP (`PL` and dashes are tolerated), an internal id (`1197690766-00017`) ' +
      'or a NIP with an EU VAT number (`1197690766-DE123456789`).',
    defaultNote: 'required',
  }),
  certFile: pathSetting({
    env: 'KSEF_CERT_FILE',
    about: 'The certificate to log in with: PEM, or PKCS#12 (`.p12`, `.pfx`) with its key inside.',
  }),
  keyFile: pathSetting({ env: 'KSEF_KEY_FILE', about: "The certificate's private key in PEM, encrypted or not." }),
  keyPassword: secretSetting({ env: 'KSEF_KEY_PASSWORD', about: 'Opens the key or the PKCS#12 file.' }),
  token: secretSetting({ env: 'KSEF_TOKEN', about: 'A KSeF token, in place of a certificate.' }),
  offlineCertFile: pathSetting({
    env: 'KSEF_OFFLINE_CERT_FILE',
    about: 'The offline certificate, which signs the second QR code of an offline invoice: PEM or PKCS#12.',
  }),
  offlineKeyFile: pathSetting({ env: 'KSEF_OFFLINE_KEY_FILE', about: "The offline certificate's private key in PEM." }),
  offlineKeyPassword: secretSetting({ env: 'KSEF_OFFLINE_KEY_PASSWORD', about: 'Opens the offline key.' }),
});

const seller = declared.transform(({ nip, ...credentials }, check) => {
  const complain = (key: string, message: string) => check.addIssue({ code: 'custom', path: [key], message });
  if (credentials.token && credentials.certFile) complain('token', 'is given beside a certificate. Remove one of them');
  if (credentials.keyFile && !credentials.certFile) complain('certFile', 'is required beside the key file');
  if (credentials.offlineKeyFile && !credentials.offlineCertFile) {
    complain('offlineCertFile', 'is required beside the offline key file');
  }
  return { context: nip, ...credentials };
});

export type SellerSettings = z.output<typeof seller>;

export const sellersSettings = section(
  'Sellers',
  'Each has its own credentials and budget. The file lists any number of them, and the variables add one more. ' +
    'An invoice of a seller that is not listed is `held`, and goes out once that seller is.',
  z.array(seller).superRefine((sellers, check) => {
    const seen = new Set<string>();
    for (const [index, { context }] of sellers.entries()) {
      if (seen.has(context.value))
        check.addIssue({ code: 'custom', path: [index, 'nip'], message: `repeats ${context.value}. ${HINT}` });
      seen.add(context.value);
    }
  }),
);
