import { groupBy } from "../../lists.ts";
import type { ImportedTable } from "../imported.ts";
import { findNode } from "./jinja.ts";
import { testSchema, type Manifest, type TableNode, type TestNode } from "./manifest.ts";

/* Which table each of a manifest's tests belongs to, and which macro gives its SQL. */

type Nodes = ReadonlyMap<string, { node: TableNode; table?: ImportedTable }>;

export interface DbtTest {
  id: string;
  name: string;
  /** Absent if it has a form that is not known. */
  node?: TestNode;
  /** The tables that it reads. */
  parents: TableNode[];
  /** What a generic test is declared on. */
  subject?: TableNode;
  /** Whose monitor runs it. */
  table?: ImportedTable;
  /** A generic test's arguments. */
  given: Record<string, unknown>;
  /** Such as `dbt.unique`. Absent for a singular test, and where the project has its own macro of that name. */
  kind?: string;
  /** The source of the project's own macro. */
  macro?: string;
  /** The project gives `where` a meaning of its own. */
  hasOwnWhere: boolean;
}

/** An ephemeral model is part of the nearest table that is built from it, or else of one that it reads. */
function homeFinder(nodes: Nodes): (id: string) => ImportedTable | undefined {
  const parentsOf = (id: string): string[] => nodes.get(id)?.node.depends_on?.nodes ?? [];
  const edges = [...nodes.keys()].sort().flatMap((child) => parentsOf(child).map((parent) => ({ child, parent })));
  const below = groupBy(edges, ({ parent }) => parent);
  const nearest = (start: string, next: (id: string) => string[]): ImportedTable | undefined => {
    const queue = new Set([start]);
    for (const id of queue) {
      if (nodes.get(id)?.table) return nodes.get(id)?.table;
      for (const one of next(id)) queue.add(one);
    }
    return undefined;
  };
  return (id) => nearest(id, (one) => below.get(one)?.map(({ child }) => child) ?? []) ?? nearest(id, parentsOf);
}

export function readTests(manifest: Manifest, nodes: Nodes): DbtTest[] {
  const homeOf = homeFinder(nodes);
  const ids = new Map([...nodes].map(([id, { node }]) => [node, id]));
  const macros = groupBy(Object.keys(manifest.macros), (id) => id.replace(/^macro\.([^.]+)\.(?:\w+__)?/, "$1."));

  function macroOf({
    package_name: home,
    test_metadata: about,
  }: TestNode): Pick<DbtTest, "kind" | "macro" | "hasOwnWhere"> {
    const packages = [manifest.metadata.project_name, home].filter((one) => one !== about?.namespace);
    const own = (name: string): string[] => [...new Set(packages.flatMap((one) => macros.get(`${one}.${name}`) ?? []))];
    const hasOwnWhere = own("get_where_subquery").length > 0;
    if (!about) return { hasOwnWhere };
    const [macro, rival] = own(`test_${about.name}`);
    if (!macro) return { hasOwnWhere, kind: `${about.namespace ?? "dbt"}.${about.name}` };
    return { hasOwnWhere, macro: rival || about.namespace ? undefined : manifest.macros[macro]?.macro_sql };
  }

  const tests = Object.entries(manifest.nodes).flatMap(([id, one]): DbtTest | [] => {
    if (!one || !("test" in one)) return [];
    const node = testSchema.safeParse(one.test).data;
    if (!node) return { id, name: id, parents: [], given: {}, hasOwnWhere: false };
    if (node.config?.enabled === false) return [];
    const parents = (node.depends_on?.nodes ?? []).flatMap((parent) => nodes.get(parent)?.node ?? []);
    const { arguments: nested, ...flat } = node.test_metadata?.kwargs ?? {};
    const given: Record<string, unknown> = { column_name: node.column_name, ...flat, ...(nested as object) };
    const call = /\b(ref|source)\s*\([^()]*\)/.exec(String(given.model))?.[0] ?? "";
    const declared = nodes.get(node.attached_node ?? "")?.node ?? findNode(parents, call);
    const subject = node.test_metadata ? (declared ?? (parents.length === 1 ? parents[0] : undefined)) : undefined;
    const home = subject ?? parents.find((parent) => parent.resource_type !== "source") ?? parents[0];
    const table = home && homeOf(ids.get(home) ?? "");
    return { id, name: node.name, node, parents, subject, table, given, ...macroOf(node) };
  });
  // dbt's own order changes from one parse to the next.
  return tests.sort((a, b) => (a.id < b.id ? -1 : 1));
}
