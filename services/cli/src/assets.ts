import { fileURLToPath } from 'node:url';

// The build puts these beside every chunk of the command.
export const SCHEMA_DIR = fileURLToPath(new URL('schemas', import.meta.url));
export const CONSOLE_DIR = fileURLToPath(new URL('console', import.meta.url));
export const WORKER_URL = new URL('worker.js', import.meta.url);
