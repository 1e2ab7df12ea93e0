import { readFileSync } from 'node:fs';
import { Ajv } from 'ajv';
import addFormats from 'ajv-formats';
import { referencePath } from './reference-dir.ts';

/** OpenAPI 3.0's `nullable` as JSON Schema. An object with listed properties may have no others. */
function asJsonSchema(node) {
  if (Array.isArray(node)) return node.map(asJsonSchema);
  if (typeof node !== 'object' || node === null) return node;
  const { nullable, example: _, ...rest } = node;
  const schema = Object.fromEntries(Object.entries(rest).map(([key, value]) => [key, asJsonSchema(value)]));
  if (schema.type === 'object' && schema.properties) schema.additionalProperties = false;
  return nullable === true ? { anyOf: [schema, { type: 'null' }] } : schema;
}

/** The file describes API 2.7.0. These came with 2.8.0. */
function addLaterChanges({ components: { schemas }, paths }) {
  for (const group of ['onlineSessionClose', 'batchSessionClose', 'anonymous', 'global']) {
    schemas.EffectiveApiRateLimits.properties[group] = { $ref: '#/components/schemas/EffectiveApiRateLimitValues' };
    schemas.EffectiveApiRateLimits.required.push(group);
  }
  paths['/sessions/online/{referenceNumber}/invoices'].post.responses[400].description += '| 21184 |';
  const forbidden = schemas.ForbiddenProblemDetails;
  forbidden.required = forbidden.required.filter((field) => field !== 'timestamp');
}

const specification = asJsonSchema(JSON.parse(readFileSync(referencePath('open-api.json'), 'utf8')));
addLaterChanges(specification);

const [bodies, parameters] = [false, true].map((coerceTypes) => {
  const ajv = new Ajv({ strict: false, allErrors: true, coerceTypes, logger: false, unicodeRegExp: false });
  return addFormats(ajv).addSchema({ components: specification.components }, 'api');
});

/** A literal segment wins over a parameter. */
const templates = Object.keys(specification.paths)
  .sort((a, b) => a.split('{').length - b.split('{').length)
  .map((path) => ({ path, pattern: new RegExp(`^/v2${path.replace(/\{(\w+)\}/g, '(?<$1>[^/]+)')}$`) }));

const compiled = new Map();

function misfits(ajv, schema, value, what) {
  if (!compiled.has(schema)) {
    compiled.set(schema, ajv.compile(JSON.parse(JSON.stringify(schema).replaceAll('"#/', '"api#/'))));
  }
  const validate = compiled.get(schema);
  if (validate(value)) return [];
  return validate.errors.map(
    (error) => `${what}${error.instancePath} ${error.message} ${JSON.stringify(error.params)}`,
  );
}

function bodyMisfits(content, { headers, body }, what) {
  if (!body?.length) return content && what === 'response' ? [`${what} has no body`] : [];
  const type = headers['content-type']?.split(';')[0];
  if (!content?.[type]) return [`${what} may not be ${type}`];
  return type.includes('json') ? misfits(bodies, content[type].schema, JSON.parse(body), what) : [];
}

function requestMisfits(operation, request, pathValues) {
  const query = new URL(request.url).searchParams;
  const declared = operation.parameters ?? [];
  const problems = [...query.keys()]
    .filter((name) => !declared.some((parameter) => parameter.in === 'query' && parameter.name === name))
    .map((name) => `the query has an unknown ${name}`);
  for (const { name, in: place, required, schema } of declared) {
    const inQuery = schema.type === 'array' && query.has(name) ? query.getAll(name) : (query.get(name) ?? undefined);
    const value = { path: pathValues?.[name], header: request.headers[name.toLowerCase()], query: inQuery }[place];
    if (value !== undefined) problems.push(...misfits(parameters, schema, value, name));
    else if (required) problems.push(`${name} is missing`);
  }
  if (operation.security?.length && !request.headers.authorization?.startsWith('Bearer ')) problems.push('no token');
  if (operation.requestBody && !request.body?.length) problems.push('request has no body');
  return [...problems, ...bodyMisfits(operation.requestBody?.content, request, 'request')];
}

/** The file gives this route no code for a missing UPO, so the simulator uses that of the other two UPO routes. */
const UNLISTED_CODES = { 'GET /sessions/{referenceNumber}/invoices/{invoiceReferenceNumber}/upo': [21178] };

function responseMisfits(operation, name, reply) {
  const declared = operation.responses[reply.status];
  if (!declared) return [`status ${reply.status} is not listed`];
  const problems = bodyMisfits(declared.content, reply, 'response');
  if (declared.headers?.['x-ms-meta-hash'] && !reply.headers['x-ms-meta-hash']) problems.push('no x-ms-meta-hash');
  if (reply.status === 429 && !/^\d+$/.test(reply.headers['retry-after'])) problems.push('no Retry-After');
  if (reply.status !== 400) return problems;
  const { exception, errors } = JSON.parse(reply.body);
  const code = exception?.exceptionDetailList[0].exceptionCode ?? errors[0].code;
  const isListed = new RegExp(`\\| *${code}\\b`).test(declared.description) || UNLISTED_CODES[name]?.includes(code);
  return isListed ? problems : [...problems, `code ${code} is not listed`];
}

/** Checks traffic against the Ministry's OpenAPI file. Storage links are outside it. */
export class TrafficCheck {
  requestProblems: string[] = [];
  responseProblems: string[] = [];
  /** Each as `200 GET /sessions/{referenceNumber}`. */
  seen = new Set<string>();

  observe = (request, reply) => {
    const { pathname } = new URL(request.url);
    if (!pathname.startsWith('/v2/')) return;
    const method = request.method.toLowerCase();
    const template = templates.find(({ path, pattern }) => pattern.test(pathname) && specification.paths[path][method]);
    if (!template) return void this.requestProblems.push(`${request.method} ${pathname} is not in the specification`);
    const name = `${request.method} ${template.path}`;
    const operation = specification.paths[template.path][method];
    const named = (problems) => problems.map((problem) => `${name}: ${problem}`);
    this.seen.add(`${reply.status} ${name}`);
    this.requestProblems.push(...named(requestMisfits(operation, request, template.pattern.exec(pathname).groups)));
    this.responseProblems.push(...named(responseMisfits(operation, name, reply)));
  };

  /** The operations that were answered with success, their parameters written as `{}`. */
  succeeded(): string[] {
    return [...this.seen].filter((entry) => entry[0] === '2').map((entry) => entry.slice(4).replace(/\{\w+\}/g, '{}'));
  }
}

export function schemaMisfits(schemaName: string, value: unknown): string[] {
  return misfits(bodies, specification.components.schemas[schemaName], value, schemaName);
}
