export type EnvironmentName = 'test' | 'demo' | 'production';

export interface Environment {
  baseUrl: string;
  /** The availability service. Demo has none, and test's shows sample outages that would distort every deadline. */
  latarniaUrl: string | null;
  /** What a firewall must let through on port 443. KSeF names the hosts of uploads and links only at run time. */
  hosts: string[];
}

function environment(apiHost: string, latarniaHost: string | null): Environment {
  return {
    baseUrl: `https://${apiHost}/v2`,
    latarniaUrl: latarniaHost && `https://${latarniaHost}`,
    hosts: latarniaHost ? [apiHost, latarniaHost] : [apiHost],
  };
}

export const ENVIRONMENTS: Record<EnvironmentName, Environment> = {
  test: environment('api-test.ksef.mf.gov.pl', null),
  demo: environment('api-demo.ksef.mf.gov.pl', null),
  production: environment('api.ksef.mf.gov.pl', 'api-latarnia.ksef.mf.gov.pl'),
};
