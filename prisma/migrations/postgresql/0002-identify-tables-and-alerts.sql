CREATE TABLE "Table" (
    "id" TEXT NOT NULL,
    "source" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "database" TEXT,

    CONSTRAINT "Table_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "TrainingOverride" (
    "id" TEXT NOT NULL,
    "monitorId" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "ranges" TEXT NOT NULL,
    "at" DOUBLE PRECISION NOT NULL,

    CONSTRAINT "TrainingOverride_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "CheckFailure" (
    "id" TEXT NOT NULL,
    "monitorId" TEXT,
    "openFor" TEXT,
    "source" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "code" TEXT NOT NULL,
    "reason" TEXT NOT NULL,
    "destinations" TEXT,
    "openedAt" DOUBLE PRECISION NOT NULL,
    "heldUntil" DOUBLE PRECISION,
    "endedAt" DOUBLE PRECISION,
    "ending" TEXT,

    CONSTRAINT "CheckFailure_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "Alert" (
    "id" TEXT NOT NULL,
    "config" TEXT,
    "told" TEXT,
    "settledAt" DOUBLE PRECISION,

    CONSTRAINT "Alert_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "MessageAlert" (
    "messageId" TEXT NOT NULL,
    "alertId" TEXT NOT NULL,
    "moved" BOOLEAN NOT NULL,

    CONSTRAINT "MessageAlert_pkey" PRIMARY KEY ("messageId","alertId")
);

CREATE TABLE "SlackRequest" (
    "id" TEXT NOT NULL,
    "request" TEXT NOT NULL,
    "heldAt" DOUBLE PRECISION NOT NULL,

    CONSTRAINT "SlackRequest_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "AppliedConfig" (
    "owner" TEXT NOT NULL,
    "rules" TEXT NOT NULL,
    "routing" TEXT,

    CONSTRAINT "AppliedConfig_pkey" PRIMARY KEY ("owner")
);

CREATE TABLE "RequestedRun" (
    "id" TEXT NOT NULL,
    "request" TEXT NOT NULL,

    CONSTRAINT "RequestedRun_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "Pace" (
    "destination" TEXT NOT NULL,
    "at" DOUBLE PRECISION NOT NULL,
    "pauseMs" DOUBLE PRECISION NOT NULL,
    "debtMs" DOUBLE PRECISION NOT NULL,

    CONSTRAINT "Pace_pkey" PRIMARY KEY ("destination")
);

CREATE TABLE "Downtime" (
    "at" DOUBLE PRECISION NOT NULL,
    "until" DOUBLE PRECISION NOT NULL,

    CONSTRAINT "Downtime_pkey" PRIMARY KEY ("at")
);

CREATE TABLE "TeamsRecord" (
    "kind" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "value" TEXT NOT NULL,

    CONSTRAINT "TeamsRecord_pkey" PRIMARY KEY ("kind","key")
);

CREATE INDEX "TrainingOverride_monitorId_idx" ON "TrainingOverride"("monitorId");
CREATE UNIQUE INDEX "CheckFailure_openFor_key" ON "CheckFailure"("openFor");
CREATE INDEX "CheckFailure_monitorId_endedAt_idx" ON "CheckFailure"("monitorId", "endedAt");
CREATE INDEX "Alert_settledAt_idx" ON "Alert"("settledAt");
CREATE INDEX "MessageAlert_alertId_idx" ON "MessageAlert"("alertId");

ALTER TABLE "Monitor" ADD COLUMN "enabled" BOOLEAN NOT NULL DEFAULT true;
UPDATE "Monitor" SET "enabled" = false WHERE "spec" LIKE '%"enabled":false%';

ALTER TABLE "MonitorState" ADD COLUMN "tableId" TEXT;
CREATE INDEX "MonitorState_tableId_idx" ON "MonitorState"("tableId");

INSERT INTO "TrainingOverride" SELECT "id", "monitorId", "kind", "ranges", "at" FROM "Lesson";

ALTER TABLE "Incident" ADD COLUMN "acknowledgedBy" TEXT;
ALTER TABLE "Incident" ADD COLUMN "acknowledgerName" TEXT;
ALTER TABLE "Incident" ADD COLUMN "snoozedGroups" TEXT NOT NULL DEFAULT '{}';
ALTER TABLE "Incident" ADD COLUMN "quietUntil" DOUBLE PRECISION;
ALTER TABLE "Incident" ADD COLUMN "news" TEXT;
ALTER TABLE "Incident" ADD COLUMN "newsCount" INTEGER NOT NULL DEFAULT 0;
UPDATE "Incident" SET "quietUntil" = "snoozedUntil" WHERE "snoozedUntil" IS NOT NULL;
-- An assignment replaced the owner, so only the history knows who acknowledged.
UPDATE "Incident" SET "acknowledgedBy" = a."actor", "acknowledgerName" = a."actorName"
FROM "Activity" a WHERE a."incidentId" = "Incident"."id" AND a."action" = 'acknowledged this.';
UPDATE "Incident" SET "resolution" = CASE WHEN m."archivedAt" <= "resolvedAt" THEN 'deleted' ELSE 'edited' END
FROM "Monitor" m WHERE m."id" = "monitorId" AND "resolution" = 'closed';

-- Timers go: reminders, snoozes and digests now follow from the alerts.
CREATE TABLE "OldTimer" AS
SELECT ("job"::json ->> 'purpose') AS "purpose", ("job"::json ->> 'subject') AS "subject", "createdAt", "dueAt"
FROM "Delivery" WHERE "destination" = 'timer';
CREATE INDEX "OldTimer_subject_idx" ON "OldTimer"("subject");
DELETE FROM "Delivery" WHERE "destination" = 'timer';
ALTER TABLE "Delivery" ADD COLUMN "urgent" BOOLEAN NOT NULL DEFAULT false;
UPDATE "Delivery" SET "urgent" = true WHERE "job" LIKE '{"kind":"sync",%"first":true}';

-- Mail threads and pagers' alerts keep the key that they were opened with.
CREATE TABLE "OldMessage" AS SELECT * FROM "Message";
DROP TABLE "Message";
CREATE TABLE "Message" (
    "id" TEXT NOT NULL,
    "subjectKind" TEXT NOT NULL,
    "subjectId" TEXT NOT NULL,
    "destination" TEXT NOT NULL,
    "ref" TEXT,
    "revision" INTEGER NOT NULL,
    "shownRevision" INTEGER NOT NULL,

    CONSTRAINT "Message_pkey" PRIMARY KEY ("id")
);
CREATE INDEX "Message_subjectId_idx" ON "Message"("subjectId");
CREATE INDEX "Message_ref_idx" ON "Message"("ref");
INSERT INTO "Message"
SELECT "id",
    CASE
        WHEN "subject" LIKE 'incident:%' THEN 'table'
        WHEN "subject" LIKE 'summary:digest-%' THEN 'digest'
        WHEN "subject" LIKE 'summary:%' THEN 'storm'
        WHEN "subject" LIKE 'trouble:%' THEN 'failure'
        ELSE substr("subject", 1, strpos("subject", ':') - 1)
    END,
    substr("subject", strpos("subject", ':') + 1), "destination",
    CASE WHEN "destination" LIKE 'slack:%' OR "destination" LIKE 'teams:%' THEN "ref" ELSE "subject" END,
    "revision", "shownRevision"
FROM "OldMessage";
INSERT INTO "MessageAlert" SELECT "id", "subjectId", false FROM "Message" WHERE "subjectKind" = 'table';

-- Which incidents a shared message shows depends on the config. "upgraded" has the first decision work that out.
CREATE TABLE "OldCause" AS
SELECT i."id", coalesce(i."summaryId", u."summaryId", i."upstreamId", i."id") AS "causeId",
    CASE
        WHEN i."summaryId" LIKE 'digest-%' THEN 'digest'
        WHEN coalesce(i."summaryId", u."summaryId") IS NOT NULL THEN 'storm'
        WHEN i."upstreamId" IS NOT NULL THEN 'downstream'
        ELSE 'table'
    END AS "kind"
FROM "Incident" i LEFT JOIN "Incident" u ON u."id" = i."upstreamId";
INSERT INTO "Alert" ("id", "told")
SELECT i."id", CASE WHEN c."causeId" <> 'maintenance' THEN json_build_object(
    'upgraded', 1,
    'state', CASE WHEN i."state" = 'resolved' THEN 'ended' ELSE i."state" END,
    'cause', json_build_object('kind', c."kind", 'id', c."causeId", 'joinedAt', i."openedAt", 'dueAt', s."openedAt"),
    'raisedAt', coalesce((
        SELECT max(t."createdAt") FROM "OldTimer" t
        WHERE t."subject" IN ('incident:' || i."id", 'summary:' || c."causeId")
        AND t."purpose" IN ('remind', 'escalate') AND t."createdAt" > i."openedAt"), i."openedAt"),
    'reminded', NOT EXISTS (
        SELECT 1 FROM "OldTimer" t
        WHERE t."subject" IN ('incident:' || i."id", 'summary:' || c."causeId") AND t."purpose" = 'remind')
)::text END
FROM "Incident" i JOIN "OldCause" c ON c."id" = i."id" LEFT JOIN "Summary" s ON s."id" = c."causeId"
WHERE i."openFor" IS NOT NULL
    OR EXISTS (SELECT 1 FROM "Message" m WHERE m."subjectId" IN (i."id", c."causeId"))
    OR EXISTS (SELECT 1 FROM "OldTimer" t WHERE t."subject" = 'summary:' || c."causeId" AND t."purpose" = 'digest');

-- A trouble held many monitors. Each now has a failure of its own, with the trouble as its cause.
CREATE TABLE "OldMember" AS
SELECT t."id" AS "troubleId", s."monitorId" FROM "Trouble" t JOIN "MonitorState" s ON s."troubleId" = t."id"
UNION
SELECT t."id", m."id" FROM "Trouble" t CROSS JOIN json_array_elements_text(t."names"::json) AS e(value) JOIN "Monitor" m ON m."name" = e.value;
INSERT INTO "CheckFailure"
SELECT t."id" || ' ' || m."id", m."id",
    CASE WHEN t."closedAt" IS NULL AND s."troubleId" = t."id" THEN m."id" END,
    t."source", m."name", t."cause", coalesce(s."error", 'No rows to judge.'), NULL, t."openedAt",
    (SELECT max(w."dueAt") FROM "OldTimer" w WHERE w."subject" = 'trouble:' || t."id"),
    NULL, NULL
FROM "OldMember" o JOIN "Trouble" t ON t."id" = o."troubleId"
JOIN "Monitor" m ON m."id" = o."monitorId" JOIN "MonitorState" s ON s."monitorId" = m."id";
UPDATE "CheckFailure" SET "endedAt" = coalesce(t."closedAt", t."openedAt"), "ending" = 'checked'
FROM "OldMember" o JOIN "Trouble" t ON t."id" = o."troubleId"
WHERE "CheckFailure"."id" = o."troubleId" || ' ' || o."monitorId" AND "openFor" IS NULL;
INSERT INTO "Alert" ("id", "told")
SELECT f."id", json_build_object(
    'upgraded', 1,
    'state', CASE WHEN f."openFor" IS NULL THEN 'ended' ELSE 'open' END,
    'cause', CASE WHEN f."heldUntil" IS NULL THEN json_build_object('kind', 'failure', 'id', o."troubleId", 'joinedAt', f."openedAt") END,
    'raisedAt', f."openedAt"
)::text
FROM "OldMember" o JOIN "CheckFailure" f ON f."id" = o."troubleId" || ' ' || o."monitorId";

-- A rule's problem was posted once, with no reference kept, and has no time on record.
CREATE TABLE "OldRule" AS
SELECT substr("key", 14) AS "owner", substr("key", strpos("key", '#rule:') + 6) AS "name",
    (replace("value", '\u0000', '')::json ->> 'message') AS "reason", (replace("value", '\u0000', '')::json ->> 'told') AS "told"
FROM "Note" WHERE "key" LIKE 'rule trouble %';
INSERT INTO "CheckFailure"
SELECT "owner", NULL, "owner", "name", "name", 'rule', "reason", "told",
    coalesce((SELECT "value" FROM "Counter" WHERE "key" = 'alive'), 0), NULL, NULL, NULL
FROM "OldRule";
INSERT INTO "Message"
SELECT r."owner" || ' ' || e.value, 'failure', r."owner", e.value,
    CASE WHEN e.value NOT LIKE 'slack:%' AND e.value NOT LIKE 'teams:%' THEN 'rule:' || r."name" END, 0, 0
FROM "OldRule" r CROSS JOIN json_array_elements_text(r."told"::json) AS e(value);
INSERT INTO "Alert" ("id", "told")
SELECT "owner", json_build_object(
    'upgraded', 1, 'state', 'open', 'cause', json_build_object('kind', 'failure', 'id', "owner", 'joinedAt', 0), 'raisedAt', 0
)::text
FROM "OldRule";
INSERT INTO "Counter" SELECT 'alerts due', 0 WHERE EXISTS (SELECT 1 FROM "Alert");

INSERT INTO "AppliedConfig" SELECT substr("key", 10), "value", NULL FROM "Note" WHERE "key" LIKE 'rules of %';
INSERT INTO "RequestedRun" SELECT substr("key", 11), "value" FROM "Note" WHERE "key" LIKE 'requested %';
INSERT INTO "Pace"
SELECT substr("key", 6), ("value"::json ->> 'at')::float8, ("value"::json ->> 'pauseMs')::float8, ("value"::json ->> 'debtMs')::float8
FROM "Note" WHERE "key" LIKE 'pace %';
INSERT INTO "Downtime"
SELECT ("value"::json ->> 'at')::float8, ("value"::json ->> 'until')::float8 FROM "Note" WHERE "key" = 'downtime';
INSERT INTO "TeamsRecord" SELECT 'service-url', '', "value" FROM "Note" WHERE "key" = 'teams:service-url';
INSERT INTO "TeamsRecord"
SELECT substr(substr("key", 7), 1, strpos(substr("key", 7), ':') - 1), substr(substr("key", 7), strpos(substr("key", 7), ':') + 1), "value"
FROM "Note" WHERE "key" LIKE 'teams:%:%' AND "value" <> '';

DROP INDEX "MonitorState_troubleId_idx";
DROP INDEX "Incident_summaryId_idx";
DROP INDEX "Incident_upstreamId_idx";
ALTER TABLE "MonitorState" DROP COLUMN "troubleId";
ALTER TABLE "Incident" DROP COLUMN "summaryId";
ALTER TABLE "Incident" DROP COLUMN "upstreamId";
DROP TABLE "Lesson";
DROP TABLE "Summary";
DROP TABLE "Trouble";
DROP TABLE "Note";
DROP TABLE "OldTimer";
DROP TABLE "OldMessage";
DROP TABLE "OldCause";
DROP TABLE "OldMember";
DROP TABLE "OldRule";
