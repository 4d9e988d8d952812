CREATE TABLE "Table" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "source" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "database" TEXT
);

CREATE TABLE "TrainingOverride" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "monitorId" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "ranges" TEXT NOT NULL,
    "at" REAL NOT NULL
);

CREATE TABLE "CheckFailure" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "monitorId" TEXT,
    "openFor" TEXT,
    "source" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "code" TEXT NOT NULL,
    "reason" TEXT NOT NULL,
    "destinations" TEXT,
    "openedAt" REAL NOT NULL,
    "heldUntil" REAL,
    "endedAt" REAL,
    "ending" TEXT
);

CREATE TABLE "Alert" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "config" TEXT,
    "told" TEXT,
    "settledAt" REAL
);

CREATE TABLE "MessageAlert" (
    "messageId" TEXT NOT NULL,
    "alertId" TEXT NOT NULL,
    "moved" BOOLEAN NOT NULL,

    PRIMARY KEY ("messageId", "alertId")
);

CREATE TABLE "SlackRequest" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "request" TEXT NOT NULL,
    "heldAt" REAL NOT NULL
);

CREATE TABLE "AppliedConfig" (
    "owner" TEXT NOT NULL PRIMARY KEY,
    "rules" TEXT NOT NULL,
    "routing" TEXT
);

CREATE TABLE "RequestedRun" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "request" TEXT NOT NULL
);

CREATE TABLE "Pace" (
    "destination" TEXT NOT NULL PRIMARY KEY,
    "at" REAL NOT NULL,
    "pauseMs" REAL NOT NULL,
    "debtMs" REAL NOT NULL
);

CREATE TABLE "Downtime" (
    "at" REAL NOT NULL PRIMARY KEY,
    "until" REAL NOT NULL
);

CREATE TABLE "TeamsRecord" (
    "kind" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "value" TEXT NOT NULL,

    PRIMARY KEY ("kind", "key")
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
ALTER TABLE "Incident" ADD COLUMN "quietUntil" REAL;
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
SELECT json_extract("job", '$.purpose') AS "purpose", json_extract("job", '$.subject') AS "subject", "createdAt", "dueAt"
FROM "Delivery" WHERE "destination" = 'timer';
CREATE INDEX "OldTimer_subject_idx" ON "OldTimer"("subject");
DELETE FROM "Delivery" WHERE "destination" = 'timer';
ALTER TABLE "Delivery" ADD COLUMN "urgent" BOOLEAN NOT NULL DEFAULT false;
UPDATE "Delivery" SET "urgent" = true WHERE "job" LIKE '{"kind":"sync",%"first":true}';

-- Mail threads and pagers' alerts keep the key that they were opened with.
CREATE TABLE "OldMessage" AS SELECT * FROM "Message";
DROP TABLE "Message";
CREATE TABLE "Message" (
    "id" TEXT NOT NULL PRIMARY KEY,
    "subjectKind" TEXT NOT NULL,
    "subjectId" TEXT NOT NULL,
    "destination" TEXT NOT NULL,
    "ref" TEXT,
    "revision" INTEGER NOT NULL,
    "shownRevision" INTEGER NOT NULL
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
        ELSE substr("subject", 1, instr("subject", ':') - 1)
    END,
    substr("subject", instr("subject", ':') + 1), "destination",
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
SELECT i."id", CASE WHEN c."causeId" <> 'maintenance' THEN json_object(
    'upgraded', 1,
    'state', CASE WHEN i."state" = 'resolved' THEN 'ended' ELSE i."state" END,
    'cause', json_object('kind', c."kind", 'id', c."causeId", 'joinedAt', i."openedAt", 'dueAt', s."openedAt"),
    'raisedAt', coalesce((
        SELECT max(t."createdAt") FROM "OldTimer" t
        WHERE t."subject" IN ('incident:' || i."id", 'summary:' || c."causeId")
        AND t."purpose" IN ('remind', 'escalate') AND t."createdAt" > i."openedAt"), i."openedAt"),
    'reminded', NOT EXISTS (
        SELECT 1 FROM "OldTimer" t
        WHERE t."subject" IN ('incident:' || i."id", 'summary:' || c."causeId") AND t."purpose" = 'remind')
) END
FROM "Incident" i JOIN "OldCause" c ON c."id" = i."id" LEFT JOIN "Summary" s ON s."id" = c."causeId"
WHERE i."openFor" IS NOT NULL
    OR EXISTS (SELECT 1 FROM "Message" m WHERE m."subjectId" IN (i."id", c."causeId"))
    OR EXISTS (SELECT 1 FROM "OldTimer" t WHERE t."subject" = 'summary:' || c."causeId" AND t."purpose" = 'digest');

-- A trouble held many monitors. Each now has a failure of its own, with the trouble as its cause.
CREATE TABLE "OldMember" AS
SELECT t."id" AS "troubleId", s."monitorId" FROM "Trouble" t JOIN "MonitorState" s ON s."troubleId" = t."id"
UNION
SELECT t."id", m."id" FROM "Trouble" t CROSS JOIN json_each(t."names") AS e JOIN "Monitor" m ON m."name" = e.value;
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
SELECT f."id", json_object(
    'upgraded', 1,
    'state', CASE WHEN f."openFor" IS NULL THEN 'ended' ELSE 'open' END,
    'cause', CASE WHEN f."heldUntil" IS NULL THEN json_object('kind', 'failure', 'id', o."troubleId", 'joinedAt', f."openedAt") END,
    'raisedAt', f."openedAt"
)
FROM "OldMember" o JOIN "CheckFailure" f ON f."id" = o."troubleId" || ' ' || o."monitorId";

-- A rule's problem was posted once, with no reference kept, and has no time on record.
CREATE TABLE "OldRule" AS
SELECT substr("key", 14) AS "owner", substr("key", instr("key", '#rule:') + 6) AS "name",
    json_extract("value", '$.message') AS "reason", json_extract("value", '$.told') AS "told"
FROM "Note" WHERE "key" LIKE 'rule trouble %';
INSERT INTO "CheckFailure"
SELECT "owner", NULL, "owner", "name", "name", 'rule', "reason", "told",
    coalesce((SELECT "value" FROM "Counter" WHERE "key" = 'alive'), 0), NULL, NULL, NULL
FROM "OldRule";
INSERT INTO "Message"
SELECT r."owner" || ' ' || e.value, 'failure', r."owner", e.value,
    CASE WHEN e.value NOT LIKE 'slack:%' AND e.value NOT LIKE 'teams:%' THEN 'rule:' || r."name" END, 0, 0
FROM "OldRule" r CROSS JOIN json_each(r."told") AS e;
INSERT INTO "Alert" ("id", "told")
SELECT "owner", json_object(
    'upgraded', 1, 'state', 'open', 'cause', json_object('kind', 'failure', 'id', "owner", 'joinedAt', 0), 'raisedAt', 0
)
FROM "OldRule";
INSERT INTO "Counter" SELECT 'alerts due', 0 WHERE EXISTS (SELECT 1 FROM "Alert");

INSERT INTO "AppliedConfig" SELECT substr("key", 10), "value", NULL FROM "Note" WHERE "key" LIKE 'rules of %';
INSERT INTO "RequestedRun" SELECT substr("key", 11), "value" FROM "Note" WHERE "key" LIKE 'requested %';
INSERT INTO "Pace"
SELECT substr("key", 6), json_extract("value", '$.at'), json_extract("value", '$.pauseMs'), json_extract("value", '$.debtMs')
FROM "Note" WHERE "key" LIKE 'pace %';
INSERT INTO "Downtime"
SELECT json_extract("value", '$.at'), json_extract("value", '$.until') FROM "Note" WHERE "key" = 'downtime';
INSERT INTO "TeamsRecord" SELECT 'service-url', '', "value" FROM "Note" WHERE "key" = 'teams:service-url';
INSERT INTO "TeamsRecord"
SELECT substr(substr("key", 7), 1, instr(substr("key", 7), ':') - 1), substr(substr("key", 7), instr(substr("key", 7), ':') + 1), "value"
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
