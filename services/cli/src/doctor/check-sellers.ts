import type { Connection } from '@ksef-pipeline/engine/send/connections';
import { count } from '@ksef-pipeline/engine/words';
import type { CallFailure, CallOptions } from '@ksef-pipeline/ksef/call';
import { expiresAtMs, expiryWarning } from '@ksef-pipeline/ksef/certificate';
import type { SigningCertificate } from '@ksef-pipeline/ksef/credentials';
import pLimit from 'p-limit';
import { readCredentials, readOfflineCertificate } from '../credentials.ts';
import { duration } from '../report/text.ts';
import type { Runtime } from '../runtime.ts';
import type { SellerSettings } from '../settings/sellers.ts';
import { attempt, type Finding, failure, ok, warning } from './finding.ts';

type Ksef = Connection['ksef'];

const SELLERS_AT_ONCE = 4;
const BUDGET_WAIT_MAX_MS = 10_000;
const SKEW_WARNING_MS = 5000;
const SKEW_FAILURE_MS = 60_000;

const REMEDIES = {
  credentials: 'Check that the token or certificate is for this NIP and this environment, and is not revoked.',
  permission: 'Grant the permission to the holder of these credentials in KSeF.',
  blocked: "KSeF refuses this caller. Check the address that the calls come from, and ask the Ministry's help desk.",
};
const NETWORK_REMEDY =
  'Check the address, HTTPS_PROXY and the firewall. If they are right, KSeF is down, and invoices will wait.';

/** Logs each seller in, within its budget. It opens no session and sends no invoice. */
export async function checkSellers({ engine, settings, clock }: Runtime, signal: AbortSignal): Promise<Finding[]> {
  const options = { signal, waitMaxMs: BUDGET_WAIT_MAX_MS };
  const [first] = engine.connections.values();
  if (!first) {
    const remedy = 'Set KSEF_NIP with KSEF_CERT_FILE or KSEF_TOKEN, or list sellers in a --config file.';
    return [failure('sellers', 'none has credentials, so KSeF was not called', remedy)];
  }
  const skew = await first.ksef.clockSkewMs(options);
  const findings =
    skew.kind === 'done'
      ? [ok('KSeF', `${settings.ksef.baseUrl} answers`), ofSkew(skew.value)]
      : [ofCall('KSeF', skew)];
  const each = await pLimit(SELLERS_AT_ONCE).map(settings.sellers, async (seller) => {
    const subject = `seller ${seller.context.value}`;
    const ksef = engine.connections.get(seller.context.value)?.ksef;
    if (!ksef)
      return [
        warning(
          subject,
          'has no credentials here',
          'Give it a certificate or a token, unless another node sends for it.',
        ),
      ];
    const login = await checkLoginFiles(subject, seller, clock.nowMs());
    const mayLogIn = skew.kind === 'done' && login.every(({ level }) => level !== 'failure');
    const access = mayLogIn ? await checkAccess(subject, ksef, options) : [];
    return [...login, ...access, ...(await checkOfflineFiles(subject, seller, clock.nowMs()))];
  });
  return [...findings, ...each.flat()];
}

function ofSkew(skewMs: number): Finding {
  const offMs = Math.abs(skewMs);
  const message = `${duration(offMs)} ${skewMs > 0 ? 'behind' : 'ahead of'} KSeF's`;
  if (offMs < SKEW_WARNING_MS) return ok('clock', message);
  const remedy = 'Turn on time synchronisation (NTP): signatures, deadlines and the midnight rule depend on the clock.';
  return (offMs < SKEW_FAILURE_MS ? warning : failure)('clock', message, remedy);
}

function checkLoginFiles(subject: string, seller: SellerSettings, nowMs: number): Promise<Finding[]> {
  return attempt(subject, 'Check the files and the password of its credentials.', async () => {
    const credentials = await readCredentials(seller);
    return 'certificate' in credentials ? [ofCertificate(subject, 'login', credentials.certificate, nowMs)] : [];
  });
}

function checkOfflineFiles(subject: string, seller: SellerSettings, nowMs: number): Promise<Finding[]> {
  return attempt(subject, 'Check the files and the password of its offline certificate.', async () => {
    const certificate = await readOfflineCertificate(seller);
    return certificate ? [ofCertificate(subject, 'offline', certificate, nowMs)] : [];
  });
}

function ofCertificate(subject: string, use: string, { certificate }: SigningCertificate, nowMs: number): Finding {
  const message = `its ${use} certificate is valid until ${new Date(expiresAtMs(certificate)).toISOString().slice(0, 10)}`;
  const remedy = expiryWarning(certificate, nowMs);
  return remedy ? warning(subject, message, remedy) : ok(subject, message);
}

async function checkAccess(subject: string, ksef: Ksef, options: CallOptions): Promise<Finding[]> {
  const login = await ksef.logIn(options);
  if (login.kind !== 'done') return [ofCall(subject, login)];
  return [
    ok(subject, 'logs in'),
    ...(await checkPermissions(subject, ksef, options)),
    await checkLimits(subject, ksef, options),
  ];
}

async function checkPermissions(subject: string, ksef: Ksef, options: CallOptions): Promise<Finding[]> {
  const result = await ksef.permissions(options);
  if (result.kind !== 'done') return [{ ...ofCall(subject, result), level: 'warning' }];
  const { names, source } = result.value;
  const lacks = (name: string): boolean => !names.includes(name) && !names.includes('Owner');
  const findings: Finding[] = [];
  if (lacks('InvoiceWrite') && source === 'login') {
    findings.push(failure(subject, 'lacks InvoiceWrite, so it cannot send', REMEDIES.permission));
  } else if (lacks('InvoiceWrite')) {
    const remedy = "An owner's rights are never listed. For anyone else, grant InvoiceWrite in KSeF.";
    findings.push(warning(subject, 'KSeF lists no grant of InvoiceWrite', remedy));
  }
  if (lacks('InvoiceRead')) {
    const remedy =
      'Grant it for `sync` and `reconcile`, and so that duplicates sent by other software can be compared.';
    findings.push(warning(subject, 'KSeF does not list InvoiceRead for it', remedy));
  }
  return findings.length > 0 ? findings : [ok(subject, 'may send and read invoices')];
}

async function checkLimits(subject: string, ksef: Ksef, options: CallOptions): Promise<Finding> {
  const result = await ksef.limits(options);
  if (result.kind !== 'done') return ofCall(subject, result);
  const { rates, batch } = result.value;
  const hourly = (group: string): string => {
    const perHour = rates[group]?.perHour ?? Number.POSITIVE_INFINITY;
    return Number.isFinite(perHour) ? count(perHour) : 'unlimited';
  };
  const batches = `${hourly('batchSession')} batches of up to ${count(batch.invoicesMax)} invoices`;
  return ok(subject, `its limits are ${batches} and ${hourly('invoiceSend')} online sends an hour`);
}

function ofCall(subject: string, result: CallFailure): Finding {
  if (result.kind === 'denied') return failure(subject, result.message, REMEDIES[result.reason]);
  if (result.kind === 'unknown') return failure(subject, result.message, NETWORK_REMEDY);
  if (result.kind === 'refused')
    return failure(subject, `KSeF answers ${result.code}: ${result.message}`, REMEDIES.credentials);
  return warning(
    subject,
    'no budget is left for this check',
    `Try again after ${new Date(result.resumeAtMs).toISOString()}.`,
  );
}
