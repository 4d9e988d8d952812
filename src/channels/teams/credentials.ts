import type { ConnectorClient } from "botframework-connector";
import * as z from "zod";
import { permanent, SendError } from "../channel.ts";
import { REQUEST_TIMEOUT_MS } from "../http.ts";
import type { TeamsSettings } from "./settings.ts";

const RENEW_EARLY_MS = 300_000;
const Grant = z.object({ access_token: z.string(), expires_in: z.coerce.number() });

export type Credentials = ConnectorClient["credentials"] & { token(): Promise<string>; forget(): void };

/**
 * The bot's OAuth client-credentials grant. The SDK's own goes through MSAL with no timeout, so one hung sign-in would
 * hold up every alert, and it asks Microsoft's public cloud about any other authority.
 */
export function createCredentials(settings: TeamsSettings): Credentials {
  let held: { token: Promise<string>; renewAt: number } | undefined;

  function token(): Promise<string> {
    if (held && Date.now() < held.renewAt) return held.token;
    const next = {
      renewAt: Infinity,
      token: signIn(settings).then(
        (grant): string => {
          next.renewAt = Date.now() + grant.expires_in * 1000 - RENEW_EARLY_MS;
          return grant.access_token;
        },
        (error: unknown): never => {
          held = undefined;
          throw error;
        },
      ),
    };
    held = next;
    return next.token;
  }

  return {
    token,
    forget: () => (held = undefined),
    async signRequest(request) {
      request.headers.set("authorization", `Bearer ${await token()}`);
      return request;
    },
  };
}

async function signIn({ loginUrl, appId, password, scope }: TeamsSettings): Promise<z.infer<typeof Grant>> {
  const response = await fetch(`${loginUrl}/oauth2/v2.0/token`, {
    method: "POST",
    body: new URLSearchParams({
      grant_type: "client_credentials",
      client_id: appId,
      client_secret: password,
      scope: scope.endsWith("/.default") ? scope : `${scope}/.default`,
    }),
    redirect: "error",
    signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
  }).catch(() => undefined);
  const body: unknown = await response?.json().catch(() => undefined);
  const grant = Grant.safeParse(body);
  if (grant.success) return grant.data;
  if (response?.status === 400 || response?.status === 401) {
    const code = /AADSTS\d+/.exec(JSON.stringify(body ?? ""))?.[0] ?? `HTTP ${response.status}`;
    throw permanent(
      `Microsoft refused the bot's sign-in (${code}). Check MicrosoftAppId, MicrosoftAppTenantId and MicrosoftAppPassword, which expires.`,
    );
  }
  const status = response ? `HTTP ${response.status}` : "no answer";
  throw new SendError(`Microsoft's sign-in service is not available (${status}).`, { kind: "retry" });
}
