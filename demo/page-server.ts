import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import express from "express";
import type { Request } from "express";
import { messageOf, UserError } from "../src/errors.ts";
import { packageFile } from "../src/package-root.ts";
import { act, pageAction } from "./page-actions.ts";
import type { Switches } from "./page-actions.ts";
import { pageState } from "./page-state.ts";
import type { StandIn } from "./slack/stand-in.ts";
import type { User } from "./slack/workspace.ts";

export interface PageOptions {
  port: number;
  standIn: StandIn;
  switches: Switches;
  /** Sent to the page beside the workspace. */
  faults: () => object;
}

/** Serves the page on loopback, sends it every change, and passes on what people do there. */
export async function servePage({
  port,
  standIn,
  switches,
  faults,
}: PageOptions): Promise<{ url: string; stop: () => void }> {
  const { workspace } = standIn;
  const userOf = ({ query }: Request): User =>
    Object.values(workspace.users).find(({ id, is_bot }) => id === query.as && !is_bot) ?? workspace.users.admin;
  const app = express();
  workspace.setMaxListeners(100);

  app.use((request, response, next) => {
    // Another site could otherwise reach this one by pointing its own name at loopback.
    if (!["127.0.0.1", "localhost"].includes(request.hostname)) return void response.sendStatus(403);
    response.set("content-security-policy", "default-src 'self'; frame-ancestors 'none'");
    next();
  });
  app.use(express.static(packageFile("demo", "page")));

  app.get("/files/:id", (request, response) => {
    const bytes = workspace.files.get(request.params.id)?.bytes;
    if (bytes) response.type("png").set("cache-control", "max-age=86400").send(bytes);
    else response.sendStatus(404);
  });

  app.get("/state", (request, response) => {
    const send = (): boolean =>
      response.write(`data: ${JSON.stringify({ ...pageState(workspace, userOf(request)), faults: faults() })}\n\n`);
    response.writeHead(200, { "content-type": "text/event-stream", "cache-control": "no-store" });
    workspace.on("change", send);
    response.on("close", () => workspace.off("change", send));
    send();
  });

  // Only JSON is read, which a browser lets no other site send.
  app.post("/act", express.json(), async (request, response) => {
    const action = pageAction.safeParse(request.body);
    if (!action.success)
      return void response.status(400).json({ error: "The stand-in cannot read that. Is it too long?" });
    try {
      response.json({ result: await act(standIn, switches, userOf(request), action.data) });
    } catch (error) {
      response.json({ error: messageOf(error) });
    }
  });

  const server = createServer(app).listen(port, "127.0.0.1");
  await once(server, "listening").catch((cause: unknown) => {
    throw new UserError(`The demo cannot use port ${port} (${messageOf(cause)}). Choose another.`, { cause });
  });
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    stop: () => server.close().closeAllConnections(),
  };
}
