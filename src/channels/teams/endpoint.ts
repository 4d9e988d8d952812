import { CloudAdapter, ConfigurationBotFrameworkAuthentication } from "botbuilder";
import type { Activity, InvokeResponse, TurnContext } from "botbuilder";
import express from "express";
import { messageOf } from "../../errors.ts";
import type { TeamsClient } from "./client.ts";
import { Incoming, isFromTenant } from "./incoming.ts";

const BODY_LIMIT = "1mb";

/** `process` prints every refused request to the console, and sends the reason to whoever made it. */
class QuietAdapter extends CloudAdapter {
  receive(header: string, activity: Activity, logic: (context: TurnContext) => Promise<void>) {
    return this.processActivity(header, activity, logic);
  }
}

function createAdapter({ settings, credentials }: TeamsClient): QuietAdapter {
  const authentication = new ConfigurationBotFrameworkAuthentication(
    {
      MicrosoftAppId: settings.appId,
      MicrosoftAppTenantId: settings.tenantId,
      ToChannelFromBotLoginUrl: settings.loginUrl,
      ToChannelFromBotOAuthScope: settings.scope,
      ToBotFromChannelTokenIssuer: settings.issuer,
      ToBotFromChannelOpenIdMetadataUrl: settings.openIdMetadataUrl,
      ToBotFromEmulatorOpenIdMetadataUrl: settings.openIdMetadataUrl,
    },
    {
      isValidAppId: (appId) => Promise.resolve(appId === settings.appId),
      isAuthenticationDisabled: () => Promise.resolve(false),
      createCredentials: () => Promise.resolve(credentials),
    },
    {
      requiredEndorsements: [],
      // The SDK would also let in the emulator and other bots, whose tokens do not vouch for the service URL.
      validateClaims: (claims) =>
        claims.some(({ type, value }) => type === "iss" && value === settings.issuer)
          ? Promise.resolve()
          : Promise.reject(new Error("The token is not from the Bot Connector.")),
    },
  );
  return new QuietAdapter(authentication);
}

/** Serves `POST /api/messages`. `handle` sees only what Teams signed, for this bot and this tenant. */
export function createEndpoint(
  client: TeamsClient,
  handle: (activity: Incoming) => Promise<InvokeResponse>,
): express.Router {
  const adapter = createAdapter(client);

  async function receive(header: string, body: unknown): Promise<InvokeResponse> {
    const activity = Incoming.safeParse(body).data;
    if (!activity) return { status: header ? 400 : 401 };
    let response: InvokeResponse = { status: 401 };
    try {
      await adapter.receive(header, body as Activity, async () => {
        if (isFromTenant(activity, client.settings.tenantId)) {
          response = { status: 500 };
          response = await handle(activity);
        } else {
          client.log.warn("Refused a Teams request from another tenant");
          response = { status: 403 };
        }
      });
    } catch (error) {
      client.log.warn({ reason: messageOf(error), status: response.status }, "Did not take a Teams request");
    }
    return response;
  }

  const serve: express.RequestHandler = async (request, response) => {
    const answer = await receive(request.headers.authorization ?? "", request.body);
    response.status(answer.status).send(answer.body);
  };
  // Express's own answer to a body that is too large or not JSON holds a stack trace.
  const refuse: express.ErrorRequestHandler = (error: { status?: number }, _request, response, _next) => {
    response.sendStatus(error.status ?? 500);
  };
  return express.Router().post("/api/messages", express.json({ limit: BODY_LIMIT }), serve, refuse);
}
