import { chunks } from "../../lists.ts";
import { kindsBy, namedAs } from "../catalog-rows.ts";
import type { Catalog } from "../engine.ts";
import { informationSchema } from "../information-schema.ts";
import { formatName } from "../names.ts";
import { tableSql } from "../sql/dialect.ts";
import { dialect } from "./dialect.ts";

// Not OPTIMIZE, VACUUM or changes of schema and properties.
const WRITES = "^(WRITE|MERGE|UPDATE|DELETE|TRUNCATE|COPY INTO|STREAMING UPDATE|RESTORE|CLONE)$|AS SELECT$";

const kindOf = kindsBy({
  timestamp: /^timestamp_ntz/,
  instant: /^timestamp/,
  date: /^date$/,
  number: /^((tiny|small|big)?int|float|double|decimal)\b/,
  text: /^(string|(var)?char)/,
  boolean: /^boolean/,
});

export const catalog: Catalog = {
  ...informationSchema({
    dialect,
    isUsers: "t.TABLE_SCHEMA <> 'information_schema'",
    defaultSchema: "current_schema()",
    type: "c.FULL_DATA_TYPE",
    partitions: "CASE WHEN c.PARTITION_INDEX IS NULL THEN 0 ELSE 1 END",
    kindOf,
  }),

  // No view holds write times, so each Delta table's log is read. Delta answers count(*) from the log too.
  async stats(read, tables) {
    const { rows } =
      await read(`SELECT table_schema, table_name, unix_millis(created) AS created_ms FROM information_schema.tables
WHERE data_source_format = 'DELTA' AND table_type IN ('MANAGED', 'EXTERNAL') AND ${namedAs(dialect, "table_name", tables)}`);
    const created = new Map(rows.map(([schema, name, at]) => [formatName([String(schema), String(name)]), Number(at)]));
    const selects = tables
      .filter(({ name }) => created.has(name))
      .map((table) => {
        const [schema, name] = table.path.map((part) => dialect.text(part));
        const from = tableSql(dialect, table);
        return `SELECT ${schema} AS s, ${name} AS t, (SELECT count(*) FROM ${from}) AS n,
  (SELECT unix_millis(max(\`timestamp\`)) FROM (DESCRIBE HISTORY ${from}) WHERE operation RLIKE '${WRITES}') AS written,
  NULL AS counter, ${created.get(table.name)} AS created`;
      });
    const results = await Promise.all(chunks(selects, 25).map((page) => read(page.join("\nUNION ALL "))));
    return { rows: results.flatMap((result) => result.rows) };
  },
};
