import type { JSX, TargetedSubmitEvent } from 'preact';
import { signIn } from '../api/session.ts';
import { Alert } from '../ui/states.tsx';

function submit(event: TargetedSubmitEvent<HTMLFormElement>): void {
  event.preventDefault();
  signIn(String(new FormData(event.currentTarget).get('key')).trim());
}

export function SignIn({ refusal }: { refusal: string | undefined }): JSX.Element {
  return (
    <main class="sign-in">
      <form class="card" onSubmit={submit}>
        <img src="icon.svg" alt="" width="40" height="40" />
        <h1>Sign in to ksef-pipeline</h1>
        <input name="username" autocomplete="username" value="operator" hidden />
        <label>
          Operator key
          <input name="key" type="password" autocomplete="current-password" required autofocus />
        </label>
        {refusal && <Alert message={refusal} />}
        <button type="submit" class="primary">
          Sign in
        </button>
        <p class="muted">The key is kept until this tab closes. To make one, run:</p>
        <pre>ksef-pipeline keys create NAME --scopes operate</pre>
      </form>
    </main>
  );
}
