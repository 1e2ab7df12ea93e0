import { z } from 'zod';
import { pathSetting, secretSetting, setting } from './declare.ts';
import { flag, httpUrl, oneOf, textList } from './values.ts';

export const kafkaTlsSettings = z
  .object({
    enabled: setting(flag.optional(), {
      env: 'KAFKA_TLS',
      about: 'Connects to the brokers over TLS.',
      defaultNote: 'on when a TLS file or a SASL mechanism is given',
    }),
    caFile: pathSetting({
      env: 'KAFKA_TLS_CA_FILE',
      about: "The authorities that sign the brokers' certificates, in PEM.",
      defaultNote: "Node's own",
    }),
    certFile: pathSetting({ env: 'KAFKA_TLS_CERT_FILE', about: 'The client certificate, in PEM.' }),
    keyFile: pathSetting({ env: 'KAFKA_TLS_KEY_FILE', about: "The client certificate's private key, in PEM." }),
    keyPassword: secretSetting({ env: 'KAFKA_TLS_KEY_PASSWORD', about: 'Opens that key.' }),
  })
  .superRefine(({ enabled, caFile, certFile, keyFile }, check) => {
    const complain = (key: string, message: string) => check.addIssue({ code: 'custom', path: [key], message });
    if (certFile && !keyFile) complain('keyFile', 'is required beside the client certificate');
    if (keyFile && !certFile) complain('certFile', 'is required beside the key file');
    if (enabled === false && (caFile || certFile)) complain('enabled', 'is false beside TLS files. Remove one of them');
  })
  .prefault({});

const extensions = textList
  .refine((items) => items.every((item) => /^[A-Za-z]+=[ -~]+$/.test(item)), 'must be a list of name=value')
  .transform((items) => Object.fromEntries(items.map((item) => item.split(/=(.*)/, 2))) as Record<string, string>);

const declaredSasl = z.object({
  mechanism: setting(oneOf('plain', 'scram-sha-256', 'scram-sha-512', 'oauthbearer').optional(), {
    env: 'KAFKA_SASL_MECHANISM',
    about: '`plain`, `scram-sha-256`, `scram-sha-512` or `oauthbearer`.',
  }),
  username: setting(z.string().optional(), {
    env: 'KAFKA_SASL_USERNAME',
    about: 'The user; with a token URL, the OAuth client id.',
  }),
  password: secretSetting({
    env: 'KAFKA_SASL_PASSWORD',
    about: 'The password; with a token URL, the OAuth client secret.',
  }),
  tokenUrl: setting(httpUrl.optional(), {
    env: 'KAFKA_SASL_TOKEN_URL',
    about: 'For `oauthbearer`: the endpoint that issues tokens by the client credentials grant.',
  }),
  scope: setting(z.string().optional(), { env: 'KAFKA_SASL_SCOPE', about: 'The scope to ask that endpoint for.' }),
  token: secretSetting({
    env: 'KAFKA_SASL_TOKEN',
    about: 'For `oauthbearer`, in place of a token URL. From a file, it is read again at each login.',
  }),
  extensions: setting(extensions.optional(), {
    env: 'KAFKA_SASL_EXTENSIONS',
    about: 'For `oauthbearer`: a list of `name=value`.',
  }),
});

export const kafkaSaslSettings = declaredSasl
  .transform(({ mechanism, username, password, tokenUrl, scope, token, extensions }, check) => {
    const refuse = (key: string, message: string) => {
      check.addIssue({ code: 'custom', path: [key], message });
      return z.NEVER;
    };
    if (!mechanism) {
      return (username ?? password ?? tokenUrl ?? token)
        ? refuse('mechanism', 'is required beside credentials')
        : undefined;
    }
    if (mechanism === 'oauthbearer' && token) {
      return tokenUrl
        ? refuse('token', 'is given beside a token URL. Remove one of them')
        : { mechanism, token, extensions };
    }
    if (mechanism === 'oauthbearer' && !tokenUrl) return refuse('tokenUrl', 'or a token is required for oauthbearer');
    if (!username) return refuse('username', `is required for ${mechanism}`);
    if (!password) return refuse('password', `is required for ${mechanism}`);
    if (mechanism !== 'oauthbearer') return { mechanism, username, password };
    return {
      mechanism,
      extensions,
      client: { tokenUrl: tokenUrl ?? '', clientId: username, clientSecret: password, scope },
    };
  })
  .prefault({});
