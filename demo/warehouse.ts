import Database from "better-sqlite3";
import { hourMs, rowsOfHour, tables } from "./shop.ts";
import type { Table, TableName } from "./shop.ts";

const historyMs = 70 * 24 * hourMs;
const loadEveryMs = 5000;
const stallMs = 3 * hourMs;
const typos = [{ country: "USA" }, { country: "de ", email: "ada at example.com" }, { country: "USA" }];
const names = Object.keys(tables) as TableName[];

const asText = (at: number): string => new Date(at).toISOString().slice(0, 19).replace("T", " ");
const wholeSecond = (at: number): number => at - (at % 1000);

/** The shop's SQLite warehouse, which is loaded every few seconds and can be made to go wrong. */
export class Warehouse {
  readonly #database: Database.Database;
  readonly #timer: NodeJS.Timeout;
  #loadedUntil = wholeSecond(Date.now());
  /** Where each damaged table stopped being whole. */
  readonly #damagedSince = new Map<TableName, number>();

  constructor(file: string) {
    this.#database = new Database(file);
    this.#database.pragma("journal_mode = WAL");
    this.#database.pragma("synchronous = OFF");
    for (const name of names) {
      const { columns, timeColumn } = tables[name];
      this.#database.exec(
        `CREATE TABLE ${name} (id INTEGER PRIMARY KEY, ${columns}, ${timeColumn} TIMESTAMP NOT NULL)`,
      );
      this.#reload(name, this.#loadedUntil - historyMs, this.#loadedUntil);
      this.#database.exec(`CREATE INDEX ${name}_${timeColumn} ON ${name} (${timeColumn})`);
    }
    this.#timer = setInterval(() => this.#loadNewRows(), loadEveryMs);
  }

  get faults(): Record<"stalled" | "lost" | "renamed" | "spoilt", boolean> {
    const damaged = this.#damagedSince;
    return {
      stalled: damaged.has("payments"),
      lost: damaged.has("orders"),
      renamed: damaged.has("page_views"),
      spoilt: damaged.has("customers"),
    };
  }

  /** As if the payments load had stopped three hours ago. */
  stall(): void {
    const since = wholeSecond(Date.now() - stallMs);
    this.#database.prepare("DELETE FROM payments WHERE paid_at >= ?").run(asText(since));
    this.#markDamaged("payments", since);
  }

  /** The orders from the largest country go missing from the last two whole hours. */
  loseHours(): void {
    const until = Math.floor(Date.now() / hourMs) * hourMs;
    const since = until - 2 * hourMs;
    this.#database
      .prepare("DELETE FROM orders WHERE country = 'US' AND created_at >= ? AND created_at < ?")
      .run(asText(since), asText(until));
    this.#markDamaged("orders", since);
  }

  /** As if a release two whole hours ago had begun to call phones something else. The rows still come as usual. */
  renameValue(): void {
    this.#markDamaged("page_views", (Math.floor(Date.now() / hourMs) - 2) * hourMs);
    this.#renameNewRows();
  }

  /** As if a form had taken what people typed, in the last whole hour. Even a quiet hour has enough customers. */
  spoilValues(): void {
    const since = (Math.floor(Date.now() / hourMs) - 1) * hourMs;
    const change = this.#database.prepare(
      `UPDATE customers SET country = coalesce(?, country), email = coalesce(?, email)
       WHERE id = (SELECT id FROM customers WHERE created_at >= ? ORDER BY created_at LIMIT 1 OFFSET ?)`,
    );
    typos.forEach(({ country, email }, place) => change.run(country, email, asText(since), place));
    this.#markDamaged("customers", since);
  }

  backfill(): void {
    for (const [name, since] of this.#damagedSince) this.#reload(name, since, this.#loadedUntil);
    this.#damagedSince.clear();
  }

  close(): void {
    clearInterval(this.#timer);
    this.#database.close();
  }

  #markDamaged(name: TableName, since: number): void {
    if (!this.#damagedSince.has(name)) this.#damagedSince.set(name, since);
  }

  #renameNewRows(): void {
    const since = this.#damagedSince.get("page_views");
    if (since === undefined) return;
    this.#database
      .prepare("UPDATE page_views SET device = 'mobile' WHERE device = 'phone' AND viewed_at >= ?")
      .run(asText(since));
  }

  #loadNewRows(): void {
    const now = wholeSecond(Date.now());
    for (const name of names) {
      if (name !== "payments" || !this.faults.stalled) this.#reload(name, this.#loadedUntil, now);
    }
    this.#renameNewRows();
    this.#loadedUntil = now;
  }

  #reload(name: TableName, from: number, until: number): void {
    const table: Table = tables[name];
    const columns = [...Object.keys(table.row(Math.random)), table.timeColumn];
    const insert = this.#database.prepare(
      `INSERT INTO ${name} (${columns.join()}) VALUES (${columns.map(() => "?").join()})`,
    );
    const clear = this.#database.prepare(`DELETE FROM ${name} WHERE ${table.timeColumn} >= ?`);
    this.#database.transaction(() => {
      clear.run(asText(from));
      for (let hour = Math.floor(from / hourMs); hour * hourMs < until; hour++) {
        for (const { at, row } of rowsOfHour(table, hour)) {
          if (at >= from && at < until) insert.run(...Object.values(row), asText(at));
        }
      }
    })();
  }
}
