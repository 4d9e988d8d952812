/** What Show rows displays. It holds row values, so it is neither stored nor logged. */
export interface FailingRows {
  /** What they have in common, such as "Rows of public.orders that are missing from shop". */
  title: string;
  /** Whose `hide` applies: the catalog's names of the tables read, and their source if it is not the monitor's. */
  from: { source?: string; tables: readonly string[] };
  columns: readonly string[];
  /** At most `SHOWN_ROWS`, as text. */
  rows: readonly (readonly (string | null)[])[];
  /** How many there are in all, if that is known. */
  total?: number;
  /** The offending values of `columns`, the commonest first. */
  commonest?: { columns: readonly string[]; counts: readonly { values: readonly (string | null)[]; rows: number }[] };
  /** A short query that gives them. It holds no row value. */
  sql?: string;
}

export const SHOWN_ROWS = 20;
