// Records what a release leaves behind, for upgrade.test.ts: npx tsx test/upgrade/record.ts BUILT_CHECKOUT
import assert from "node:assert";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { postgresUrl } from "../support/servers.ts";
import { dumpPostgres, dumpSqlite } from "./dump.ts";
import { fixtureFile, PROJECT_FILES, TEAMS_SERVICE_URL } from "./fixture.ts";
import { createRelease } from "./release.ts";
import { liveIn } from "./story.ts";

assert(process.argv[2], "Give the folder of a release's checkout, after npm ci.");
assert(postgresUrl, "Set TEST_POSTGRES_URL.");
const checkout = resolve(process.argv[2]);
const { version } = JSON.parse(readFileSync(join(checkout, "package.json"), "utf8"));

const save = (name, text) => writeFileSync(fixtureFile(version, name), text);
const oneALine = (items) => `[\n${items.map((item) => JSON.stringify(item)).join(",\n")}\n]`;

async function record(engine) {
  const release = await createRelease(checkout, engine);
  try {
    await liveIn(release);
    const { folder, storeUrl, slack, teams, hook, pager } = release;
    const store = storeUrl ? dumpPostgres(storeUrl) : dumpSqlite(join(folder, ".tablewatch/store.db"));
    save(`${engine}.sql`, store.replaceAll(teams.standIn.serviceUrl, TEAMS_SERVICE_URL));
    const seen = {
      stoppedAt: JSON.stringify(new Date(release.now())),
      messages: oneALine(slack.standIn.workspace.messages.filter(({ visibleTo }) => !visibleTo)),
      webhook: oneALine(hook.events),
      unansweredWebhookIds: JSON.stringify([...hook.unanswered]),
      pager: oneALine(pager.events),
    };
    const entries = Object.entries(seen).map(([key, text]) => `"${key}": ${text}`);
    save(`${engine}.json`, `{\n${entries.join(",\n")}\n}\n`);
    save("warehouse.sql", `${release.statements.join(";\n")};\n`);
    for (const name of PROJECT_FILES) save(name, readFileSync(join(folder, name)));
  } finally {
    await release.close();
  }
}

mkdirSync(fixtureFile(version, ""), { recursive: true });
// Both end before either failure is thrown, so that neither leaves its process behind.
for (const outcome of await Promise.allSettled(["sqlite", "postgres"].map(record)))
  if (outcome.status === "rejected") throw outcome.reason;
