import { readFile } from "node:fs/promises";
import { load } from "js-yaml";
import { packageFile } from "../../package-root.ts";

/** Opens Slack's "create an app" page with manifest.yml filled in. */
export async function slackAppLink(): Promise<string> {
  const manifest: unknown = load(await readFile(packageFile("manifest.yml"), "utf8"));
  return `https://api.slack.com/apps?new_app=1&manifest_json=${encodeURIComponent(JSON.stringify(manifest))}`;
}
