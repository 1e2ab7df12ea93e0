import { destination, type Level, type Logger, pino, stdTimeFunctions } from 'pino';

const SECRET_KEYS = [
  'token',
  'accessToken',
  'refreshToken',
  'password',
  'secret',
  'privateKey',
  'authorization',
  'xml',
];

/** Logs to standard error: JSON, or readable lines on a terminal. */
export async function createLog(level: Level | 'silent'): Promise<Logger> {
  const options = {
    level,
    timestamp: stdTimeFunctions.isoTime,
    formatters: { level: (label: string) => ({ level: label }) },
    redact: SECRET_KEYS.flatMap((key) => [key, `*.${key}`, `*.*.${key}`]),
  };
  if (!process.stderr.isTTY) return pino(options, destination({ fd: 2, sync: true }));
  const { prettyFactory } = await import('pino-pretty');
  const readable = prettyFactory({ ignore: 'pid,hostname', singleLine: true, translateTime: 'SYS:HH:MM:ss' });
  // A progress bar may hold the line; it is drawn again at its next tick.
  return pino(options, { write: (line) => process.stderr.write(`\r\x1b[K${readable(line)}`) });
}
