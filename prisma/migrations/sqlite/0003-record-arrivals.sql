-- CreateTable
CREATE TABLE "Arrivals" (
    "tableId" TEXT NOT NULL,
    "clock" TEXT NOT NULL,
    "record" TEXT NOT NULL,

    PRIMARY KEY ("tableId", "clock")
);

-- CreateTable
CREATE TABLE "TableChange" (
    "tableId" TEXT NOT NULL PRIMARY KEY,
    "mark" TEXT NOT NULL,
    "changingSince" REAL,
    "owedUntil" REAL
);
