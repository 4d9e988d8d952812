-- CreateTable
CREATE TABLE "Arrivals" (
    "tableId" TEXT NOT NULL,
    "clock" TEXT NOT NULL,
    "record" TEXT NOT NULL,

    CONSTRAINT "Arrivals_pkey" PRIMARY KEY ("tableId","clock")
);

-- CreateTable
CREATE TABLE "TableChange" (
    "tableId" TEXT NOT NULL,
    "mark" TEXT NOT NULL,
    "changingSince" DOUBLE PRECISION,
    "owedUntil" DOUBLE PRECISION,

    CONSTRAINT "TableChange_pkey" PRIMARY KEY ("tableId")
);
