import type { ComponentChildren, JSX } from 'preact';
import { type Resource, refresh } from '../api/resource.ts';
import { Icon, type IconName } from './icon.tsx';
import { Prose } from './prose.tsx';

interface AlertProps {
  message: string;
  tone?: 'critical' | 'warning' | 'notice';
  children?: ComponentChildren;
}

export function Alert({ message, tone = 'critical', children }: AlertProps): JSX.Element {
  return (
    <div class={`alert ${tone}`} role="alert">
      <Icon name={tone} />
      <p>
        <Prose text={message} />
      </p>
      {children}
    </div>
  );
}

export function Empty({ icon, title, text }: { icon: IconName; title: string; text: string }): JSX.Element {
  return (
    <div class="card empty">
      <Icon name={icon} />
      <h2>{title}</h2>
      <p>
        <Prose text={text} />
      </p>
    </div>
  );
}

export function Skeleton(): JSX.Element {
  return <div class="skeleton" role="status" aria-label="Loading" />;
}

/** A failure is shown above what was read before it, which is then dimmed. */
export function Loaded<T>({
  from,
  children,
}: {
  from: Resource<T>;
  children(data: T): ComponentChildren;
}): JSX.Element {
  const { data, error } = from;
  return (
    <>
      {error && (
        <Alert message={data === undefined ? error : `${error} What follows may be out of date.`}>
          <button type="button" onClick={refresh}>
            Try again
          </button>
        </Alert>
      )}
      {data === undefined ? (
        !error && <Skeleton />
      ) : (
        <div class={error ? 'stack stale' : 'stack'}>{children(data)}</div>
      )}
    </>
  );
}
