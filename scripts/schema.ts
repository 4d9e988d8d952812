// Writes tablewatch.schema.json, for editors, from the schemas that validate the config.
import { writeFileSync } from "node:fs";
import { configJsonSchema } from "./json-schema.ts";

writeFileSync(
  new URL("../tablewatch.schema.json", import.meta.url),
  `${JSON.stringify(configJsonSchema(), undefined, 2)}\n`,
);
