import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { runProgram, tempDirectory, withPage } from "./support.js";

const UNSAFE_LABEL = "</script><script>alert(1)</script><!--";
runProgram("tiltyard", "match", `${UNSAFE_LABEL}=rusher`, "nearest", "--set", "days=6", "--out", "match");
const readReplay = () => JSON.parse(readFileSync(join(tempDirectory, "match/replay.json")));
const { seats, story } = readReplay();

const readClock = (page) => page.locator("#clock").textContent();
const captureMap = (page) => page.locator("#map").evaluate((map) => map.toDataURL());

for (const width of [1280, 360]) {
  test(`the viewer plays, pauses, scrubs and handles keys at ${width} px`, () =>
    withPage("match/replay.html", width, async (page) => {
      assert.equal(await page.locator("h1").textContent(), `${UNSAFE_LABEL} v nearest`);
      const initialImage = await captureMap(page);
      await page.keyboard.press("ArrowRight");
      assert.equal(await readClock(page), "day 1, 03:00");
      await page.getByRole("button", { name: "Play" }).click();
      await page.waitForFunction(() => document.getElementById("clock").value > "day 1, 04");
      await page.keyboard.press("Space");
      const pausedTime = await readClock(page);
      await page.waitForTimeout(200);
      assert.equal(await readClock(page), pausedTime);

      await page.locator("#scrub").click();
      assert.match(await readClock(page), /^day [34],/);
      assert.notEqual(await captureMap(page), initialImage);
      await page.keyboard.press("End");
      const scores = await page.locator("#players td:nth-child(2)").allTextContents();
      seats.forEach(({ score }, seat) => assert.ok(Math.abs(Number(scores[seat]) - score) <= 0.051, `${scores[seat]} is not ${score}`));
      await page.keyboard.press("Home");
      assert.equal(await captureMap(page), initialImage);
    }));
}

test("an enemy fleet's destination affects the full view but not a player's view", async () => {
  const time = story.frames[16].time + 60;
  const changed = readReplay();
  const hiddenFleets = changed.story.fleets.filter((fleet) => fleet.sender === 1 && fleet.launch < time && time < fleet.ended);
  assert.ok(hiddenFleets.length > 0);
  hiddenFleets.forEach((fleet) => (fleet.to = (fleet.to + 1) % story.planets.length));
  writeFileSync(join(tempDirectory, "changed.json"), JSON.stringify(changed));
  runProgram("tiltyard", "replay", "changed.json");

  const fullViews = [];
  const playerViews = [];
  for (const path of ["match/replay.html", "changed.html"]) {
    await withPage(path, 1280, async (page) => {
      await page.locator("#scrub").fill(String(time));
      fullViews.push(await captureMap(page));
      await page.keyboard.press("v");
      playerViews.push((await captureMap(page)) + (await page.locator("aside").textContent()));
    });
  }
  assert.ok(fullViews[0] !== fullViews[1], "the full view did not change");
  assert.ok(playerViews[0] === playerViews[1], "the player's view changed");
});
