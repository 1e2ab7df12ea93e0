import { Access, type AccessSetup } from './access.ts';
import { beforeCall } from './anonymous.ts';
import type { Route } from './api.ts';
import type { CallOptions, CallResult } from './call.ts';
import { type Caller, withCaller } from './caller.ts';
import { fetchPermissions, type KsefChecks } from './checks.ts';
import * as downloads from './download-routes.ts';
import type { KsefDownloads } from './downloads.ts';
import { newSessionKey } from './encryption.ts';
import { done } from './exchange.ts';
import type { Ksef } from './ksef.ts';
import { fetchLimits } from './limits.ts';
import { downloadUpo, uploadPart } from './links.ts';
import { fetchChallenge } from './login.ts';
import * as results from './result-routes.ts';
import * as sessions from './session-routes.ts';

export function createKsef(setup: AccessSetup): Ksef & KsefDownloads & KsefChecks {
  const access = new Access(setup);
  const run = <T>(options: CallOptions, operation: (caller: Caller) => Promise<CallResult<T>>) =>
    withCaller(setup, access, options, operation);
  const call = <T>(route: Route<T>, options: CallOptions) => run(options, (caller) => caller.call(route));

  return {
    logIn: (options) =>
      run(options, async () => {
        const token = await access.token('ahead', options.signal);
        return token.kind === 'done' ? done(undefined) : token;
      }),
    limits: (options) => run(options, fetchLimits),

    openBatch: (batch, options) =>
      run(options, (caller) => caller.callWithKey(batch.package.key, sessions.openBatch(batch))),
    uploadPart: (target, part, options) => run(options, () => uploadPart(setup, target, part, options.signal)),
    closeBatch: (reference, options) => call(sessions.close('batch', reference), options),

    openOnline(form, options) {
      const key = newSessionKey();
      return run(options, (caller) => caller.callWithKey(key, sessions.openOnline(form, key)));
    },
    sendOnline: (session, invoice, options) => call(sessions.sendOnline(session, invoice), options),
    closeOnline: (reference, options) => call(sessions.close('online', reference), options),

    sessionStatus: (reference, options) => call(results.sessionStatus(reference), options),
    invoiceStatus: (session, invoice, options) => call(results.invoiceStatus(session, invoice), options),
    sessionInvoices: (query, options) => call(results.sessionInvoices(query), options),
    sessionUpo: (session, page, options) =>
      run(options, async (caller) => {
        const linked = await downloadUpo(setup, page, options.signal);
        if (linked.kind === 'done') return linked;
        setup.log.warn({ session, failure: linked }, 'The UPO link failed; asking the API for the UPO');
        return caller.call(results.sessionUpo(session, page.reference));
      }),
    invoiceUpo: (session, ksefNumber, options) => call(results.invoiceUpo(session, ksefNumber), options),
    downloadInvoice: (ksefNumber, options) => call(results.downloadInvoice(ksefNumber), options),

    queryMetadata: (query, options) => call(downloads.queryMetadata(query), options),
    startExport(query, options) {
      const key = newSessionKey();
      return run(options, (caller) => caller.callWithKey(key, downloads.startExport(query, key)));
    },
    exportStatus: (reference, options) => call(downloads.exportStatus(reference), options),
    readExport: async (started, ready, options) =>
      (await import('./export-reader.ts')).readExport(setup, started, ready, options),

    clockSkewMs: (options) =>
      run(options, async () => {
        const challenge = await fetchChallenge(setup, options.signal);
        return challenge.kind === 'done'
          ? done(challenge.value.skewMs)
          : beforeCall('Could not read KSeF’s clock', challenge);
      }),
    permissions: (options) =>
      run(options, async (caller) => {
        const token = await access.token('call', options.signal);
        return token.kind === 'done' ? fetchPermissions(caller, token.value) : token;
      }),
  };
}
