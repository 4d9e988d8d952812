// A month of healthy orders under a profile monitor, and ways to break the last day of them.
import { every } from "../support/world.ts";

const BAD_DAY = Date.parse("2027-01-11T00:00Z");
export const profile = (keys = {}) => ({
  name: "columns",
  type: "profile",
  table: "orders",
  time_column: "created_at",
  ...keys,
});

/** Park and Miller's generator. */
export function seeded(state) {
  return () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
}

/** 480 rows a day. `change` alters those from the bad day on, and is given a number from 0 to 1 with each. */
export function ordersWith(change, until = "2027-01-12T12:00Z") {
  const random = seeded(20_270_111);
  return every("3m", "2026-12-05T00:00Z", until).map((at) => {
    const [place, luck] = [random(), random()];
    const row = {
      at,
      country: place < 0.5 ? "US" : place < 0.8 ? "DE" : "FR",
      email: `user${Math.floor(1e5 + random() * 9e5)}@example.com`,
      amount: Math.round(500 + 9000 * random() * random()) / 100,
    };
    return at < BAD_DAY ? row : { ...row, ...change(row, luck) };
  });
}

export const loading = (change) => ({ prepare: ({ warehouse }) => warehouse.insert(ordersWith(change)) });

export const inCents = ({ amount }) => ({ amount: Math.round(amount * 100) });
export const blanks = (_, luck) => (luck < 0.4 ? { email: "" } : {});
export const renamed = (to) => (row) => (row.country === "DE" ? { country: to } : {});
export const together =
  (...changes) =>
  (row, luck) =>
    Object.assign({}, ...changes.map((change) => change(row, luck)));
