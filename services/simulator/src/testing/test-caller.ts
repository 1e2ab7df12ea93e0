import { publicEncrypt, randomBytes, X509Certificate } from 'node:crypto';
import { contextNamed } from '../auth/context.ts';
import { encrypt, sha256 } from '../cryptography.ts';
import type { SimulatorRequest, SimulatorResult } from '../exchange.ts';
import type { SimulatorOptions } from '../options.ts';
import { pack } from '../packages/archive.ts';
import { createSimulator, type Simulator } from '../simulator.ts';
import { SELLER } from './test-invoice.ts';

export const FA3 = { systemCode: 'FA (3)', schemaVersion: '1-0E', value: 'FA' };
export const START_MS = Date.parse('2026-10-05T10:00:00Z');

/** A bare client for the simulator's own tests. It checks nothing and never tries again. */
export class TestCaller {
  tokens = { access: '', refresh: '' };
  headers: Record<string, string> = {};
  readonly key = { key: randomBytes(32), iv: randomBytes(16) };

  constructor(private readonly handle: (request: SimulatorRequest) => Promise<SimulatorResult>) {}

  /** `target` is a method and a link, or a path under `/v2`. A lost reply has status 0. */
  async call(target: string, body?: object, headers: Record<string, string | undefined> = {}) {
    const [method = '', path = ''] = target.split(' ');
    const isLink = path.startsWith('http');
    const bytes = Buffer.isBuffer(body) ? body : body && Buffer.from(JSON.stringify(body));
    const own = isLink ? {} : { authorization: `Bearer ${this.tokens.access}`, ...this.headers };
    const type = body && !Buffer.isBuffer(body) ? { 'content-type': 'application/json' } : {};
    const url = isLink ? path : `http://localhost/v2${path}`;
    const result = await this.handle({ method, url, headers: { ...own, ...type, ...headers }, body: bytes });
    const reply = 'lost' in result ? { status: 0, headers: {}, body: Buffer.alloc(0), ...result } : result;
    const json = reply.headers['content-type']?.includes('json') ? JSON.parse(reply.body.toString()) : undefined;
    return { ...reply, json, code: json?.exception?.exceptionDetailList[0].exceptionCode };
  }

  async wrap(usage: string, plain: Buffer) {
    const { json } = await this.call('GET /security/public-key-certificates');
    const { certificate, publicKeyId } = json.find((key) => key.usage.includes(usage));
    const key = new X509Certificate(Buffer.from(certificate, 'base64')).publicKey;
    return { wrapped: publicEncrypt({ key, oaepHash: 'sha256' }, plain).toString('base64'), publicKeyId };
  }

  async encryption() {
    const { wrapped, publicKeyId } = await this.wrap('SymmetricKeyEncryption', this.key.key);
    return { encryptedSymmetricKey: wrapped, initializationVector: this.key.iv.toString('base64'), publicKeyId };
  }

  /** Gives the status of the login. */
  async logIn({ token = 'any', context = SELLER, skewMs = 0 } = {}): Promise<number> {
    const { challenge, timestampMs } = (await this.call('POST /auth/challenge')).json;
    const plain = Buffer.from(`${token}|${timestampMs + skewMs}`);
    const { wrapped: encryptedToken, publicKeyId } = await this.wrap('KsefTokenEncryption', plain);
    const request = { challenge, contextIdentifier: contextNamed(context), encryptedToken, publicKeyId };
    return this.finishLogin((await this.call('POST /auth/ksef-token', request)).json);
  }

  async finishLogin({ referenceNumber, authenticationToken }): Promise<number> {
    const authorization = `Bearer ${authenticationToken.token}`;
    const { status } = (await this.call(`GET /auth/${referenceNumber}`, undefined, { authorization })).json;
    const { json } = await this.call('POST /auth/token/redeem', undefined, { authorization });
    if (json.accessToken) this.tokens = { access: json.accessToken.token, refresh: json.refreshToken.token };
    return status.code;
  }

  refresh() {
    return this.call('POST /auth/token/refresh', undefined, { authorization: `Bearer ${this.tokens.refresh}` });
  }

  /** Opens a batch of two parts. `archive`, `seal` and `request` let a test do it wrong. */
  async openBatch(invoices: string[], { compression = 'TarGz', archive, seal, request } = {}) {
    const files = invoices.map((xml, index) => ({ name: `${index}.xml`, body: Buffer.from(xml) }));
    const plain = archive ?? pack(files, compression);
    const halves = [plain.subarray(0, plain.length >> 1), plain.subarray(plain.length >> 1)];
    const parts = halves.map(seal ?? ((half) => encrypt(half, this.key)));
    const declare = (bytes: Buffer) => ({ fileSize: bytes.length, fileHash: sha256(bytes) });
    const fileParts = parts.map((part, index) => ({ ordinalNumber: index + 1, ...declare(part) }));
    const batchFile = { ...declare(plain), compressionType: compression, fileParts };
    const body = { formCode: FA3, batchFile, encryption: await this.encryption(), ...request };
    const opened = await this.call('POST /sessions/batch', body);
    const reference = opened.json?.referenceNumber;
    const uploadPart = (index: number, headers = {}, bytes = parts[index]) => {
      const target = opened.json.partUploadRequests[index];
      const length = { 'content-length': String(bytes.length) };
      return this.call(`${target.method} ${target.url}`, bytes, { ...target.headers, ...length, ...headers });
    };
    const upload = async () => [await uploadPart(0), await uploadPart(1)];
    return { opened, reference, uploadPart, upload, close: () => this.call(`POST /sessions/batch/${reference}/close`) };
  }

  async sendBatch(invoices: string[], options = {}): Promise<string> {
    const batch = await this.openBatch(invoices, options);
    await batch.upload();
    await batch.close();
    return batch.reference;
  }

  async openOnline(formCode = FA3): Promise<string> {
    return (await this.call('POST /sessions/online', { formCode, encryption: await this.encryption() })).json
      .referenceNumber;
  }

  send(session: string, xml: string, fields = {}) {
    const encrypted = encrypt(Buffer.from(xml), this.key);
    return this.call(`POST /sessions/online/${session}/invoices`, {
      invoiceHash: sha256(xml),
      invoiceSize: Buffer.byteLength(xml),
      encryptedInvoiceHash: sha256(encrypted),
      encryptedInvoiceSize: encrypted.length,
      encryptedInvoiceContent: encrypted.toString('base64'),
      ...fields,
    });
  }

  async session(reference: string) {
    return (await this.call(`GET /sessions/${reference}`)).json;
  }

  async list(reference: string, which = '') {
    return (await this.call(`GET /sessions/${reference}/invoices${which}?pageSize=1000`)).json.invoices;
  }
}

/** A simulator on a stopped clock, with no processing time and no rate limits, and a caller who is logged in. */
export async function loggedIn(
  options: SimulatorOptions = {},
  observe: (simulator: Simulator) => Simulator['handle'] = (simulator) => simulator.handle,
) {
  const clock = { atMs: START_MS, nowMs: () => clock.atMs };
  const instant = { batchMs: 0, onlineMs: 0, exportMs: 0 };
  const simulator = createSimulator({ clock, seed: 1, rateLimits: 'off', ...instant, ...options });
  const caller = new TestCaller(observe(simulator));
  await caller.logIn();
  return { simulator, caller, clock };
}
