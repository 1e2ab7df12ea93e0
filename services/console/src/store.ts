import { useLayoutEffect, useState } from 'preact/hooks';

/** One value that the whole page shares. */
export interface Store<T> {
  get(): T;
  set(value: T): void;
  /** A hook: the component renders again when the value changes. */
  use(): T;
}

export function createStore<T>(initial: T, onChange?: (value: T) => void): Store<T> {
  let current = initial;
  const listeners = new Set<() => void>();
  return {
    get: () => current,
    set(value) {
      current = value;
      onChange?.(value);
      for (const listener of listeners) listener();
    },
    use() {
      const [, setSeen] = useState(current);
      useLayoutEffect(() => {
        const listener = (): void => setSeen(current);
        listeners.add(listener);
        listener();
        return () => void listeners.delete(listener);
      }, []);
      return current;
    },
  };
}
