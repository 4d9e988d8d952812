// A store as plain SQL, which loads without any of tablewatch's code.
import { execFileSync } from "node:child_process";
import Database from "better-sqlite3";

export function dumpSqlite(file) {
  const database = new Database(file);
  const column = (sql) => database.prepare(sql).pluck().all() as string[];
  const inserts = column(
    "SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY name = 'sqlite_sequence', rowid",
  ).flatMap((table) => {
    const values = column(`SELECT name FROM pragma_table_info('${table}')`).map((name) => `quote("${name}")`);
    const rows = column(`SELECT ${values.join(" || ', ' || ")} FROM "${table}"`);
    // The inserts before it have filled it with numbers of their own.
    const reset = table === "sqlite_sequence" ? ["DELETE FROM sqlite_sequence"] : [];
    return [...reset, ...rows.map((row) => `INSERT INTO "${table}" VALUES (${row})`)];
  });
  const statements = [
    ...["journal_mode", "user_version"].map((name) => `PRAGMA ${name} = ${column(`PRAGMA ${name}`)[0]}`),
    "BEGIN",
    ...column("SELECT sql FROM sqlite_schema WHERE name NOT LIKE 'sqlite_%'"),
    ...inserts,
    "COMMIT",
  ];
  database.close();
  return `${statements.join(";\n")};\n`;
}

/** The whole database, with the job queue's schema. It needs pg_dump on the PATH. */
export function dumpPostgres(url) {
  const options = ["--inserts", "--no-owner", "--no-privileges"];
  return (
    execFileSync("pg_dump", [...options, url], { encoding: "utf8", maxBuffer: 2 ** 28 })
      // Comments, psql's own commands, and settings that only some versions of the server know.
      .replace(/^(--.*|\\(un)?restrict .*|SET (?!check_function_bodies)\w+ = .*;)?\n/gm, "")
  );
}
