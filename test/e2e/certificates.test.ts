import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { certify, newKey } from '../../libs/ksef/test/certificates.ts';
import { useSimulator } from './fixture.ts';
import { run } from './harness.ts';

const simulator = useSimulator(['--batch-ms', '0', '--online-ms', '0']);

/** Saves a certificate, its encrypted key and the password, and gives the settings that name them. */
function certificateSettings(seller, prefix) {
  const { certificate, privateKey } = certify(newKey('ec'));
  const key = privateKey.export({ format: 'pem', type: 'pkcs8', cipher: 'aes-256-cbc', passphrase: 'hasło' });
  return {
    [`${prefix}_CERT_FILE`]: seller.save(`${prefix}.crt`, certificate.toString()),
    [`${prefix}_KEY_FILE`]: seller.save(`${prefix}.key`, key),
    [`${prefix}_KEY_PASSWORD_FILE`]: seller.save(`${prefix}.txt`, 'hasło\r\n'),
  };
}

test('a certificate logs in, and a wrong password for its key is exit 2', async () => {
  const seller = simulator.newSeller();
  const env = { ...seller.env, KSEF_TOKEN: '', ...certificateSettings(seller, 'KSEF') };
  const submit = (more = {}) => run(['submit', '-'], { ...seller, env: { ...env, ...more }, input: seller.event(1) });
  const wrong = await submit({ KSEF_KEY_PASSWORD_FILE: seller.save('wrong.txt', 'haslo') });
  expect(wrong).toMatchObject({ status: 2, stderr: expect.stringMatching(/^error: .*KSEF\.crt.*password/m) });
  expect(await submit()).toMatchObject({ status: 0, stdout: expect.stringMatching(/accepted +stdin:1 +\d{10}-/) });
});

test('qr gives the links that submit gives later, and writes each code as SVG and PNG', async () => {
  const seller = simulator.newSeller();
  const options = { cwd: seller.cwd, env: { ...seller.env, ...certificateSettings(seller, 'KSEF_OFFLINE') } };
  const file = seller.save('7.xml', seller.invoice(7));
  const [codes] = (await run(['qr', '--offline', '--json', '--out', 'codes', file], options)).json();
  const [outcome] = (await run(['submit', '--offline', '--json', file], options)).json();
  const unsigned = (url) => url.slice(0, url.lastIndexOf('/'));
  expect(codes.verification_url).toBe(outcome.verification_url);
  expect(unsigned(codes.certificate_url)).toBe(unsigned(outcome.certificate_url));
  expect(codes.files.map((path) => readFileSync(join(seller.cwd, path), 'latin1'))).toEqual(
    [/^<svg.*>OFFLINE</s, /^.PNG/, /^<svg.*>CERTYFIKAT</s, /^.PNG/].map((start) => expect.stringMatching(start)),
  );
});

test('qr makes code I with only an environment, and says what code II lacks', async () => {
  const { cwd, save, invoice, nip } = simulator.newSeller();
  const qr = (...args) => run(['qr', ...args], { cwd, env: { KSEF_ENV: 'production' } });
  expect((await qr(save('1.xml', invoice(1)))).stdout).toContain(`https://qr.ksef.mf.gov.pl/invoice/${nip}/`);
  expect(await qr('--offline', '1.xml')).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/OFFLINE_CERT_FILE/),
  });
  expect(await qr(save('2.xml', '<a/>'))).toMatchObject({ status: 1, stdout: '' });
});
