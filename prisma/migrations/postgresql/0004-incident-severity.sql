-- AlterTable
ALTER TABLE "Incident" ADD COLUMN     "severity" TEXT;
