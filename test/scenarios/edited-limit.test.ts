import { expect, test } from "vitest";
import { every } from "../support/world.ts";
import { hourlyVolume, onBothPlatforms } from "./stage.ts";

onBothPlatforms((stage) => {
  test("an open incident is judged by an edited limit at once, and never shows the old one again", async () => {
    const monitors = (min) => [hourlyVolume({ threshold: { min } })];
    const prepare = ({ warehouse }) => warehouse.insert(every("5m", "2027-01-12T00:00Z", "2027-01-12T12:00Z"));
    const { chat, member, configure, ask } = await stage({ monitors: monitors(30) }, { prepare });
    const [incident] = chat.messages();
    expect(incident.text).toContain("at least 30 rows; saw 12");

    await configure({ monitors: monitors(20) });
    for (const { text } of [incident, await ask(member, "show orders-volume")]) {
      expect(text).toContain("at least 20 rows; saw 12");
      expect(text).not.toMatch(/at least 30|edited after/);
    }

    await configure({ monitors: monitors(10) });
    expect(incident.text).toMatch(/Resolved: orders-volume/);
    expect((await ask(member, "show orders-volume")).text).toMatch(/at least 10\.\s+Healthy/);
  });
});
