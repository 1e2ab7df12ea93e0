/** The invoicing mode that KSeF assigned, or null where it names none that we know. */
export function readMode(value: unknown): 'online' | 'offline' | null {
  if (value === 'Online') return 'online';
  return value === 'Offline' ? 'offline' : null;
}
