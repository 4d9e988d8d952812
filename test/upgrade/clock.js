// Preloaded into a release while it is recorded, so that its time is whatever the file RECORDED_CLOCK says.
import { readFileSync } from "node:fs";

const realNow = Date.now;

// The app keeps the bare function as its clock. Libraries call Date.now(), and their timers need the real time.
Date.now = function () {
  return this === Date ? realNow() : Number(readFileSync(process.env.RECORDED_CLOCK, "utf8"));
};
