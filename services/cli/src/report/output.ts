// A reader that has left, as `head` does, is no reason to stop sending invoices.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

/** Writes results to standard output, and resolves once a slow reader has taken them. */
export function print(text: string): Promise<void> {
  if (text === '') return Promise.resolve();
  const clearProgress = process.stdout.isTTY && process.stderr.isTTY ? '\r\x1b[K' : '';
  return new Promise((resolve) => process.stdout.write(clearProgress + text, () => resolve()));
}

export function printJson(value: unknown): Promise<void> {
  return print(`${JSON.stringify(value)}\n`);
}
