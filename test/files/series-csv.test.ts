import { describe, expect, test } from "vitest";
import { readMeasurementsCsv, readWritesCsv } from "../../src/files/series-csv.ts";
import { fileWith, refusal } from "./scratch.ts";

const ZONE = "America/New_York";
const samples = (text, zone = ZONE) => readMeasurementsCsv(fileWith("series.csv", text), zone);
const writes = (text) => readWritesCsv(fileWith("writes.csv", text), ZONE);
const valuesOf = async (text) => (await samples(text)).map(({ value }) => value);
const iso = (at) => new Date(at).toISOString();

test.each([
  ["clean", "timestamp,value\n2024-01-02,1234.5\n2024-01-13,-12\n"],
  ["newest first", "timestamp,value\n2024-01-13,-12\n2024-01-02,1234.5"],
  ["no header", "2024-01-02,1234.5\n2024-01-13,-12"],
  ["other names", "day,rows\n2024-01-02,1234.5\n2024-01-13,-12"],
  ["more columns", ",Value ,note,TIMESTAMP\n0,1234.5,a,2024-01-02\n1,-12,b,2024-01-13"],
  ["a title and empty rows", 'Orders, by day\n\ntimestamp,value\r\n2024-01-02,"1,234.5"\r\n,\n2024-01-13,-12\r\n\r\n'],
  ["German Excel", "sep=;\ntimestamp;value;\n02.01.2024;1.234,5;\n13.01.2024;-12;"],
  ["tabs in UTF-16", Buffer.from("\uFEFFtimestamp\tvalue\n2024-01-02\t1234.5\n2024-01-13\t−12", "utf16le")],
  ["tabs and empty cells", "\ttimestamp\tnote\tvalue\n\t2024-01-02\t\t1234.5\n\t2024-01-13\ta\t-12"],
  ["month first", "timestamp,value\n1/2/2024,1234.5\n1/13/2024,-12"],
  ["day first", "timestamp,value\n02/01/2024,1234.5\n13/01/2024,-12"],
  ["spaces around quotes", '"timestamp", "value"\n"2024-01-02", "1234.5"\n"2024-01-13", "-12"'],
  ["unknown values", "timestamp,value\n2024-01-01,\n2024-01-02,1234.5\n2024-01-03,NULL\n2024-01-13,-1.2e1"],
])("a series reads the same: %s", async (_, text) => {
  expect(await samples(text)).toEqual([
    { at: Date.parse("2024-01-02T05:00Z"), value: 1234.5 },
    { at: Date.parse("2024-01-13T05:00Z"), value: -12 },
  ]);
});

test.each([
  "2024-07-13T16:30:00Z",
  "2024-07-13 16:30:00+00",
  "2024-07-13 16:30:00.000000 UTC",
  "2024-07-13 09:30:00.000 -0700",
  "2024-07-13T22:00:00+05:30",
  "2024-07-13 12:30",
  "7/13/2024 12:30:00 PM",
  '"Jul 13, 2024 12:30 pm"',
  "13-Jul-2024 12:30",
  "1720888200",
  "1720888200000",
])("%s is the same instant", async (cell) => {
  expect((await writes(`timestamp\n${cell}`)).map(iso)).toEqual(["2024-07-13T16:30:00.000Z"]);
});

test("writes are sorted, and may share an instant", async () => {
  expect(await writes("timestamp\n1720888300\n1720888200\n1720888300")).toEqual([
    1720888200e3, 1720888300e3, 1720888300e3,
  ]);
});

describe("the hour that clocks repeat", () => {
  const rows = ["00:30,1", "01:00,2", "01:30,3", "01:00,4", "01:30,5", "02:00,6"].map((row) => `2024-11-03 ${row}`);

  test.each([
    ["oldest first", rows],
    ["newest first", rows.toReversed()],
    ["sorted by the clock", rows.toSorted()],
    ["newest first, cut inside the hour", rows.slice(0, 5).toReversed()],
  ])("is two hours, %s", async (_, lines) => {
    const expected = lines.map((_, index) => ({
      at: Date.parse("2024-11-03T04:30Z") + index * 1_800_000,
      value: index + 1,
    }));
    expect(await samples(lines.join("\n"))).toEqual(expected);
  });

  test("keeps its place when the first pass is unknown", async () => {
    expect(await samples("2024-11-03 01:00,\n2024-11-03 01:00,7")).toEqual([
      { at: Date.parse("2024-11-03T06:00Z"), value: 7 },
    ]);
  });

  test("starts again where writes step back", async () => {
    const times = await writes("timestamp\n2024-11-03 00:50\n2024-11-03 01:40\n2024-11-03 01:10\n2024-11-03 01:50");
    expect(times.map((at) => iso(at).slice(11, 16))).toEqual(["04:50", "05:40", "06:10", "06:50"]);
  });

  test("does not come three times", async () => {
    expect(await refusal(samples("2024-11-03 01:00,1\n".repeat(3)))).toMatch(/line 3: .* same time as line 2/);
  });
});

test("a day whose midnight is skipped starts at the clock change", async () => {
  expect(await samples("2018-11-04,1", "America/Sao_Paulo")).toEqual([
    { at: Date.parse("2018-11-04T03:00Z"), value: 1 },
  ]);
});

test("one value settles the decimal mark for the column", async () => {
  expect(await valuesOf("2024-01-01;1.234\n2024-01-02;0.5")).toEqual([1.234, 0.5]);
  expect(await valuesOf("2024-01-01;1.234\n2024-01-02;0,5")).toEqual([1234, 0.5]);
});

test.each([
  ["timestamp,value\n01/02/2024,1", /line 2: "01\/02\/2024" could have the day or the month first\. Write it like/],
  ["timestamp,value\n13/02/2024,1\n02/14/2024,1", /line 3: "02\/14\/2024" is not a date/],
  ["timestamp;value\n2024-01-01;1.234", /line 2: "1\.234" could be 1\.234 or 1234\. Save the file/],
  ["timestamp;value\n2024-01-01;1.5\n2024-01-02;1,5", /line 3: "1,5" has another decimal mark than line 2/],
  ["timestamp,value\n2024-01-01,1,234", /line 2: "2024-01-01,1,234" has 3 fields, not 2/],
  ["timestamp,value\n2024-02-30,1", /line 2: "2024-02-30" is not a date/],
  ["timestamp,value\n2024-02-03 10:00 EST,1", /line 2: .* is not a date/],
  ["timestamp,value\n2024-02-03,0x10", /line 2: "0x10" is not a number/],
  ["timestamp,value\n2024-02-03,1e999", /line 2: "1e999" is not a number/],
  ['timestamp,value,note\n2024-01-01,1,"a\nb"\n\n2024-01-01T05:00Z,2,', /line 5: .* same time as line 2\. Keep one/],
  ["timestamp,value\n2024-03-10 02:00,1\n2024-03-10 03:00,1", /line 3: .* line 2\. Clocks in America\/New_York change/],
  ['timestamp,value\n2024-01-01,"1', /is not valid CSV/],
  ["timestamp,value,value\n2024-01-01,1,2", /two columns are named "value"/],
  ["day,rows,bytes\n2024-01-01,1,2", /no header with timestamp and value/],
  ["timestamp,value\n2024-01-01,", /has times but no values/],
  ["timestamp,value\n", /has no rows/],
  ["", /no header/],
])("%j stops with its cause", async (text, message) => {
  expect(await refusal(samples(text))).toMatch(message);
});
