import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { runProgram, tempDirectory, withPage } from "./support.js";

runProgram("examples/gallery", ".");
runProgram("tiltyard", "balance", "--matches", "300", "--set", "days=4", "--set", "planets=24", "--out", "audit");

/** Runs in the page. Lists the chart labels that extend outside their chart or overlap another label. */
function findMisplacedLabels() {
  const charts = [...document.querySelectorAll("svg")].filter((chart) => chart.checkVisibility());
  // A label's bounding box is slightly larger than its glyphs, so allow 1 px horizontally and 2 px vertically.
  const isOverlapping = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 2;
  const isInside = (a, b) => a.left >= b.left - 1 && a.right <= b.right + 1 && a.top >= b.top - 1 && a.bottom <= b.bottom + 1;
  return charts.length === 0 ? ["there is no chart"] : charts.flatMap((chart) => {
    const labels = [...chart.querySelectorAll("text")].map((text) => [text.textContent.trim(), text.getBoundingClientRect()]);
    const isMisplaced = ([, box], index) => !isInside(box, chart.getBoundingClientRect()) || labels.slice(0, index).some(([, other]) => isOverlapping(box, other));
    return labels.filter(isMisplaced).map(([text]) => `${chart.closest("figure").id}: ${text}`);
  });
}

for (const name of ["audit", "typical", "edge-cases"]) {
  for (const width of [1280, 360]) {
    test(`the ${name} report at ${width} px has no error, request, clipped label or overlapping labels`, () =>
      withPage(`${name}/report.html`, width, async (page) => assert.deepEqual(await page.evaluate(findMisplacedLabels), [])));
  }
}

test("25 findings fit the first screen, and each links to its chart", () =>
  withPage("typical/report.html", 1280, async (page) => {
    const { y, height } = await page.locator(".overview").boundingBox();
    assert.equal(await page.locator(".overview li").count(), 25);
    assert.ok(y + height <= 800, `the summary ends at ${y + height} px`);
    await page.locator(".overview li a").first().click();
    await page.locator(":target").getByText("See the chart").click();
    assert.equal(await page.locator(":target h3").textContent(), "Chart of scores lines");
  }));

test("a chart's data downloads from the page itself", () =>
  withPage("typical/report.html", 1280, async (page) => {
    const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("Data (CSV)").first().click()]);
    assert.deepEqual(readFileSync(await download.path()), readFileSync(join(tempDirectory, "typical/charts", download.suggestedFilename())));
  }));
