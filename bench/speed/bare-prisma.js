// The least that any command on Prisma costs: start, connect, and write one row to an existing store.
import { PrismaBetterSqlite3 } from "@prisma/adapter-better-sqlite3";
import { PrismaClient } from "../../src/store/generated/sqlite/client.ts";

const client = new PrismaClient({ adapter: new PrismaBetterSqlite3({ url: process.argv[2] }) });
await client.counter.create({ data: { key: `benchmark ${process.hrtime.bigint()}`, value: 0 } });
await client.$disconnect();
