import { kindsBy } from "../catalog-rows.ts";
import { anyName, doubleQuote, standardText, timeLiterals, type Dialect } from "../sql/dialect.ts";
import { anyQuoted, POSTGRES_QUOTES } from "../sql/quoted.ts";

export const kindOf = kindsBy({
  other: /\]$/,
  instant: /^TIMESTAMP( WITH TIME ZONE|TZ)/,
  timestamp: /^TIMESTAMP/,
  date: /^DATE$/,
  number: /^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL|BIGNUM)/,
  text: /^(VARCHAR|ENUM)/,
  boolean: /^BOOLEAN/,
});

function epochMs(sql: string): string {
  return `epoch_us(${sql}) // 1000`;
}

/** DuckDB names a database after its file. */
export function createDialect(database: string): Dialect {
  const isRenamed = ["main", "temp", "system"].includes(database.toLowerCase());
  return {
    parser: "duckdb",
    forbidden: anyName(
      "read_\\w+|\\w+_(scan|attach|query|execute)|parquet_\\w+|sniff_csv|glob|st_read\\w*|getenv",
      "query|query_table|json_execute_serialized_sql|nextval|setseed|(force_)?checkpoint",
      "(enable|disable)_\\w+|truncate_duckdb_logs|write_log|duckdb_secrets|which_secret",
    ),
    quoted: anyQuoted(...POSTGRES_QUOTES),
    quote: doubleQuote,
    qualify: (path) => (!isRenamed && path[0]?.toLowerCase() === database.toLowerCase() ? [database, ...path] : path),
    text: standardText,
    time: timeLiterals("TIMESTAMPTZ", "TIMESTAMP"),
    epochMs,
    textEpochMs: (sql, kind) => epochMs(`TRY_CAST(${sql} AS ${kind === "instant" ? "TIMESTAMPTZ" : "TIMESTAMP"})`),
    asText: (sql) => `CAST(${sql} AS VARCHAR)`,
    castsAnyType: true,
    matches: (text, pattern) => `regexp_matches(${text}, ${standardText(pattern)})`,
    singleFloats: /^FLOAT$/,
    knowsEveryNumber: true,
    hash: (texts) => `hash(concat_ws('|', ${texts.join(", ")}))`,
    md5: (text) => `CAST('0x' || left(md5(${text}), 12) AS BIGINT)`,
    exactSum: (sql) => `sum(${sql})`,
  };
}
