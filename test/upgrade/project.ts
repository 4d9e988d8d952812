// The config, dbt manifest and warehouse that a release is recorded with. Each monitor is named for the state it ends in.

export const numbered = (prefix, count) => Array.from({ length: count }, (_, index) => `${prefix}_${index + 1}`);

export const [HEALTHY, BAD] = [5, 12];

const PAGED = { notify: ["alerts", "hook", "pager"] };
const TEAM = { notify: ["team", "hook"] };

/** Fails while its table has an amount over 10, and runs only on request. */
const gauge = (name, keys = {}) => ({
  ...{ name, type: "metric", table: `main.${name}`, aggregate: "max", column: "amount" },
  ...{ schedule: "on_demand", threshold: { max: 10 }, ...keys },
});

const hourly = (name, keys) => ({
  ...{ name, type: "volume", table: `main.${name}`, time_column: "created_at", bucket: "1h" },
  ...{ threshold: { min: 1 }, ...keys },
});

const gauges = [
  ...["untouched", "taken", "upstream", "downstream", "flapping", "deleted", "broken"].map((name) =>
    gauge(name, PAGED),
  ),
  ...["snoozed", "held", "requested", "unconfirmed"].map((name) => gauge(name)),
  ...["unposted", "recovered"].map((name) => gauge(name, PAGED)),
  gauge("assigned", TEAM),
  ...numbered("twin", 2).map((name) => gauge(name, { ...PAGED, table: "main.twins" })),
  ...["escalated", "urgent"].map((name) => gauge(name, { severity: "critical" })),
  ...["digested", "undigested"].map((name) => gauge(name, { severity: "low" })),
  ...numbered("ours", 9).map((name) => gauge(name, PAGED)),
  ...numbered("theirs", 9).map((name) => gauge(name, TEAM)),
  ...numbered("slow", 7).map((name) => gauge(name, PAGED)),
  gauge("refused", { notify: ["archived", "hook"] }),
  gauge("in_teams", { notify: ["teams"] }),
];

export const config = {
  project: "shop",
  sources: { warehouse: { url: "sqlite:warehouse.db", dbt_manifest: "manifest.json" } },
  channels: {
    alerts: { slack: "C0ALERTS" },
    team: { slack: "C0OTHER" },
    archived: { slack: "C0ARCHIVED" },
    teams: { teams: "19:data-alerts@thread.tacv2" },
    hook: { webhook: "${HOOK_URL}" },
    pager: { pagerduty: "k".repeat(32), url: "${PAGER_URL}" },
  },
  access: { editors: ["U0ADMIN"] },
  defaults: { source: "warehouse", notify: ["alerts", "hook"] },
  routing: {
    critical: { remind_after: "15m", escalate_after: "30m", escalate_to: ["team", "pager"] },
    low: { digest: "09:00" },
  },
  maintenance: [{ tables: ["main.held"], from: "2026-12-15 10:00", until: "2026-12-15 13:30" }],
  monitors: [
    ...gauges,
    hourly("unrepaired", { schedule: "hourly" }),
    hourly("gappy", { schedule: "@daily", continuous_scan: false }),
    { name: "vacant", type: "completeness", table: "main.vacant", columns: ["amount"], schedule: "on_demand" },
  ],
  rules: [
    { name: "raw", match: { tables: ["raw_*"] }, monitors: [{ type: "schema" }] },
    { name: "lake", match: { tables: ["lake_*"] }, monitors: [{ type: "schema" }] },
  ],
};

const model = (name, ...parents) => ({ resource_type: "model", name, schema: "main", depends_on: { nodes: parents } });

export const manifest = {
  metadata: { dbt_schema_version: "https://schemas.getdbt.com/dbt/manifest/v12.json" },
  nodes: { upstream: model("upstream"), downstream: model("downstream", "upstream") },
  sources: {},
};

/** SQL that adds `count` rows, a minute apart, at each step from one time up to another. `count` may use `at`. */
export const addRows = (table, step, from, until, count) =>
  `WITH RECURSIVE steps(at) AS (SELECT datetime('${from}') UNION ALL SELECT datetime(at, '+1 ${step}') FROM steps WHERE datetime(at, '+1 ${step}') < datetime('${until}')), ` +
  `counted(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM counted WHERE n < 999) ` +
  `INSERT INTO ${table} SELECT datetime(at, n || ' minutes') FROM steps, counted WHERE n < ${count}`;

const WOBBLE = "strftime('%j', at) * 7 % 5";

export const tables = [
  ...[...new Set(gauges.map(({ table }) => table)), "raw_a", "stg_a"].map(
    (table) => `CREATE TABLE ${table} (amount real); INSERT INTO ${table} VALUES (${HEALTHY})`,
  ),
  "CREATE TABLE vacant (amount real)",
  ...["signups", "unrepaired", "gappy"].map((table) => `CREATE TABLE ${table} (created_at timestamp)`),
  addRows("signups", "day", "2026-11-01", "2026-12-11", `98 + ${WOBBLE}`),
  addRows("signups", "day", "2026-12-11", "2026-12-20", `198 + ${WOBBLE}`),
  ...["unrepaired", "gappy"].map((table) => addRows(table, "hour", "2026-12-10", "2026-12-20", 2)),
  "DELETE FROM unrepaired WHERE created_at LIKE '2026-12-14 17:%'",
];
