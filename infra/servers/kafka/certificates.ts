import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { runTool } from '../tool.ts';

export interface Certificates {
  caFile: string;
  /** The broker's key and certificate in one file. */
  brokerFile: string;
  /** For the principal `User:CN=pipeline`. */
  clientCertFile: string;
  clientKeyFile: string;
  clientKeyPassword: string;
}

/** A throwaway authority, with a certificate for a broker on loopback and one for a client. */
export async function createCertificates(folder: string): Promise<Certificates> {
  const file = (name: string): string => join(folder, name);
  const clientKeyPassword = 'key-password';
  const issue = (name: string, ...options: string[]) =>
    runTool('openssl', 'openssl', [
      ...['req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-days', '2', '-subj', `/CN=${name}`],
      ...['-keyout', file(`${name}.key`), '-out', file(`${name}.crt`), ...options],
    ]);
  const signed = ['-CA', file('ca.crt'), '-CAkey', file('ca.key'), '-addext', 'basicConstraints=CA:FALSE'];
  await issue('ca', '-noenc');
  await issue('broker', '-noenc', ...signed, '-addext', 'subjectAltName=IP:127.0.0.1');
  await issue('pipeline', '-passout', `pass:${clientKeyPassword}`, ...signed);
  await writeFile(file('broker.pem'), [await readFile(file('broker.key')), await readFile(file('broker.crt'))]);
  return {
    caFile: file('ca.crt'),
    brokerFile: file('broker.pem'),
    clientCertFile: file('pipeline.crt'),
    clientKeyFile: file('pipeline.key'),
    clientKeyPassword,
  };
}
