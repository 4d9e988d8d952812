// Completeness monitors on columns with blank text, as a release that counted only NULL left them.

export const STOPPED_AT = "2026-12-15T06:00:00Z";

const monitor = (name, keys) => ({
  name,
  type: "completeness",
  table: name,
  columns: ["email"],
  schedule: "@daily",
  ...keys,
});
const daily = { time_column: "created_at" };

export const monitors = [
  monitor("learned", daily),
  monitor("grouped", { ...daily, group_by: "country" }),
  monitor("failing", daily),
  monitor("shifted", daily),
  monitor("whole", {}),
  monitor("fixed", { ...daily, columns: ["email", "country"], threshold: { min: 95 } }),
];

const between = (from, until) => `created_at >= '${from}' AND created_at < '${until}'`;

/** Each table has 200 rows a day until the new year, and about a fifth of their addresses are blank. */
export const tables = [
  ...monitors.map(
    ({ table }) => `CREATE TABLE ${table} AS
      WITH RECURSIVE counted(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM counted WHERE n < 18399)
      SELECT n, CAST(datetime('2026-10-01', (n / 200) || ' days', (n % 200) || ' minutes') AS text) AS created_at,
        CAST(iif(n % 2, 'DE', 'FR') AS text) AS country,
        CAST(iif(n * n % 1009 % 5 = 0, '', 'a@example.com') AS text) AS email
      FROM counted`,
  ),
  `UPDATE failing SET email = NULL WHERE n % 2 = 0 AND ${between("2026-12-13", "2026-12-17")}`,
  `UPDATE shifted SET email = 'a@example.com' WHERE created_at < '2026-11-20'`,
].join(";\n");

export const runTimes = Array.from({ length: 36 }, (_, day) => Date.parse(STOPPED_AT) - (35 - day) * 86_400_000);
