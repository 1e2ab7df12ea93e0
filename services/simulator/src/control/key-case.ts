// Only the top level is renamed: below it are KSeF's own names, such as those of the limit groups.

export function snakeKeys(record: object): object {
  const snake = (key: string) => key.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [snake(key), value]));
}

export function camelKeys(record: object): object {
  const camel = (key: string) => key.replace(/_(.)/g, (_, initial: string) => initial.toUpperCase());
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [camel(key), value]));
}
