/** Calls a route under /simulator/, and throws unless it succeeds. */
export async function control(simulatorUrl: string, method: string, path: string, body?: object) {
  const response = await fetch(new URL(`/simulator/${path}`, simulatorUrl), {
    method,
    body: body && JSON.stringify(body),
  });
  if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
  return response.status === 204 ? undefined : response.json();
}
