// Checks as people type them in YAML: each gives the result that was meant, or says what to write.
import { writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { load } from "../config/support.ts";
import { REAL_ENGINES, shop } from "../monitors/support.ts";

const file = (url, checks) => `sources: { w: { url: "${url}" } }
monitors:
  - name: typed
    type: validity
    table: typed
    checks:
${checks.map((check) => `      - ${check}`).join("\n")}`;

describe.each(REAL_ENGINES)("$name", (engine) => {
  test.skipIf(!engine.isThere)("values and limits mean what they seem to", async () => {
    const { world, sql } = await shop([], { engine });
    await sql(`CREATE TABLE typed (answer VARCHAR(9), word VARCHAR(9), code VARCHAR(9), n INTEGER, flag BOOLEAN,
      paid_at ${engine.types.instant})`);
    const [may1, may2] = ["2026-05-01 10:00:00", "2026-05-02 00:00:00"].map(engine.instant);
    await sql(`INSERT INTO typed VALUES ('yes', 'TRUE', '01', 1, true, ${may1}), ('no', 'false', '02', 1, true, ${may1}),
      ('true', 'yes', '1', 3, false, ${may2})`);
    const failing = {
      "{ column: answer, in: [yes, no] }": 1,
      "{ column: word, in: [TRUE, false] }": 1,
      "{ column: code, in: [01, 02] }": 1,
      "{ column: n, in: [01, 02] }": 1,
      "{ column: n, in: [1.0] }": 1,
      "{ column: flag, in: [true] }": 1,
      "{ column: paid_at, max: 2026-05-01 }": 1,
      "{ column: paid_at, above: 2026-05-01 }": 2,
      "{ column: paid_at, max: 2026-05-01 09:00 }": 3,
      "unique: n": 1,
      "column: code\n        matches: ^\\d{2}$": 1,
    };
    const { url } = (await world.open()).config.sources.warehouse;
    await world.stop();
    writeFileSync(world.path, file(url, Object.keys(failing)));
    const [{ points }] = await world.run();
    expect(points.map(({ value }) => value)).toEqual(Object.values(failing));
  });
});

test.each([
  ["column: a\n        in: paid, refunded", ":8: .*in: Put the values in brackets"],
  ["{ column: a, in: paid, refunded }", ":7: .*a list needs \\[ \\]"],
  ["column: a\n        matches: [0-9]+", ":8: A pattern needs single quotes"],
  ["{ column: a, matches: ^[0-9]{3}$ }", ":7: A pattern needs single quotes"],
  ['{ column: a, matches: "\\bx" }', "backspace"],
  ["{ column: a, matches: /^a$/ }", "without the slashes"],
])("%j is refused with its fix", async (check, message) => {
  await expect(load(file("sqlite:w.db", [check]))).rejects.toThrow(new RegExp(message));
});
