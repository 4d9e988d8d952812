import { expect, test } from "vitest";
import { dump } from "js-yaml";
import { readCoalesceSources } from "../../src/imports/coalesce.ts";
import { folderWith, refusal } from "../files/scratch.ts";

function node(locationName, name, type, description = "") {
  const operation = { database: "", schema: "", description, locationName, name, type, metadata: { columns: [] } };
  return { [`nodes/${locationName}-${name}.yml`]: dump({ fileVersion: 1, name, operation, type: "Node" }) };
}

function environment(name, schema) {
  const mappingDefinitions = { LANDING: { database: "LAKE", schema } };
  return {
    [`environments/${name}-1.yml`]: dump({ fileVersion: 1, mappingDefinitions, name, type: "Environment" }),
  };
}

const NODES = {
  ...node("LANDING", "ORDERS", "sourceInput", "Sales"),
  ...node("WORK", "STG", "sql", "Reads a sourceInput"),
};
const read = (files, name?) => readCoalesceSources(folderWith({ ...NODES, ...files }), name);

test("a source node is in the schema that its storage location maps to", async () => {
  expect(await read(environment("QA", "RAW"))).toEqual([
    { table: "RAW.ORDERS", database: "LAKE", description: "Sales" },
  ]);
});

test("of several environments, production is read unless another is named", async () => {
  const both = { ...environment("Dev", "RAW_DEV"), ...environment("Production", "RAW") };
  expect(await read(both)).toMatchObject([{ table: "RAW.ORDERS" }]);
  expect(await read(both, "dev")).toMatchObject([{ table: "RAW_DEV.ORDERS" }]);
  expect(await refusal(read(both, "live"))).toContain('named "live". Name one of: Dev, Production.');
});

test.each([
  [{}, /no files in environments\//],
  [{ ...environment("Prod EU", "A"), ...environment("Prod US", "B") }, /several environments\. Name one of/],
  [environment("QA", ""), /LANDING-ORDERS\.yml is in the storage location LANDING, which has no schema in .*QA-1\.yml/],
  [{ ...environment("QA", "A"), "nodes/X.yml": "type: sourceInput" }, /X\.yml is not a Coalesce node/],
])("a schema is never guessed (%#)", async (files, message) => {
  expect(await refusal(read(files))).toMatch(message);
});

test("another folder is refused", async () => {
  expect(await refusal(readCoalesceSources(folderWith({})))).toContain("no nodes/ folder");
});
