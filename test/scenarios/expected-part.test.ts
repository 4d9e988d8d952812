// Expected for a part of an incident.
import { expect, test } from "vitest";
import { blanks, loading, profile, together } from "./columns.ts";
import { lastOf, matching, onBothPlatforms } from "./stage.ts";

const completeness = profile({ type: "completeness", columns: ["email", "country"] });

onBothPlatforms((stage) => {
  test("one column of a completeness incident is a one-off, and Undo brings it back", async () => {
    const { chat, editor, hook, act, fillIn } = await stage(
      { monitors: [completeness] },
      loading(together(blanks, () => ({ country: null }))),
    );
    const [incident] = chat.messages();
    expect(incident.text).toMatch(/country: [^]*email: /);

    await fillIn(editor, incident, "Expected", { "What was expected": "Only country" });
    expect(lastOf(incident.replies)).toMatch(/Editor marked country as a one-off/);
    expect(incident.text).toMatch(/Medium: columns[^]*email: /);
    expect(incident.text).not.toMatch(/country/);
    expect(hook.types()).toEqual(["incident.opened"]);

    await act(editor.press(incident.replies.at(-1), "Undo"));
    expect(incident.text).toMatch(/country: /);
    expect(matching(incident.replies, /A new failure: .*country/)).toHaveLength(1);
  });
});
