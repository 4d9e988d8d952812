/** What Show rows displays. It holds row values, so it is neither stored nor logged. */
export interface FailingRows {
  /** What they have in common, such as "Rows of public.orders that are missing from shop". */
  title: string;
  /** Whose `hide` applies: the catalog's names of the tables read, and their source if it is not the monitor's. */
  from: { source?: string; tables: readonly string[] };
  /** Another table that holds the same data, so that its `hide` applies too, and its name for each of `columns`. */
  twin?: { source?: string; table: string; columns: readonly (string | undefined)[] };
  columns: readonly string[];
  /** At most `SHOWN_ROWS`, as text. */
  rows: readonly (readonly (string | null)[])[];
  /** The places in `rows` of those that do not fail, but are repeated by the rows after them. */
  originals?: readonly number[];
  /** How many columns could be shown, if more than `columns`. */
  width?: number;
  /** Columns that are left out because their source hides them. */
  hidden?: readonly string[];
  /** Why it has no `rows`, though some may fail. */
  withheld?: string;
  /** How many there are in all, if that is known. */
  total?: number;
  /** The offending values of `columns`, the commonest first. */
  commonest?: { columns: readonly string[]; counts: readonly { values: readonly (string | null)[]; rows: number }[] };
  /** A short query that gives them. It holds no row value. */
  sql?: string;
}

export const SHOWN_ROWS = 20;
