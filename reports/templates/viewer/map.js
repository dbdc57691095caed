// Draws the map and the score timeline.

const TEXT_COLOUR = "#1c2530";
const MUTED_COLOUR = "#566270";
const FAINT_COLOUR = "#c4cad1";
const TAU = 2 * Math.PI;

/** Clears `canvas`, sizes it for the device pixel ratio, and returns a 2D context that draws in CSS pixels. */
function prepareContext(canvas) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  return Object.assign(context, { font: "10px system-ui, sans-serif", textBaseline: "middle", lineJoin: "round" });
}

function drawPath(context, { fill, stroke, width = 1, alpha = 1, dash = [] }, tracePath) {
  Object.assign(context, { fillStyle: fill, strokeStyle: stroke, lineWidth: width, globalAlpha: alpha });
  context.setLineDash(dash);
  context.beginPath();
  tracePath();
  if (fill) context.fill();
  if (stroke) context.stroke();
}

function drawText(context, text, x, y, colour, textAlign = "center") {
  Object.assign(context, { fillStyle: colour, strokeStyle: "#fff", lineWidth: 3, globalAlpha: 1, textAlign });
  context.setLineDash([]);
  context.strokeText(text, x, y);
  context.fillText(text, x, y);
}

const tracePolyline = (context, points) => () => points.forEach(([x, y]) => context.lineTo(x, y));

/** Computes the projection from cells to canvas pixels, and each planet's circle as [x, y, radius]. */
function layOutPlanets(timeline, { clientWidth: width, clientHeight: height }) {
  const cells = timeline.planets.map((planet) => [planet.x + planet.sub_x / 4, planet.y + planet.sub_y / 4]);
  const [xRange, yRange] = [0, 1].map((axis) => [Math.min, Math.max].map((findExtreme) => findExtreme(...cells.map((cell) => cell[axis]))));
  const scale = Math.min((width - 64) / (xRange[1] - xRange[0] || 1), (height - 64) / (yRange[1] - yRange[0] || 1));
  const computeMidpoint = ([low, high]) => (low + high) / 2;
  const projectPoint = (x, y) => [width / 2 + (x - computeMidpoint(xRange)) * scale, height / 2 - (y - computeMidpoint(yRange)) * scale];
  // The mean distance between neighbouring planets, in pixels.
  const planetSpacing = Math.min(width, height) / Math.sqrt(cells.length);
  const maxStake = Math.max(1, ...timeline.planets.map((planet) => planet.stake));
  const computeRadius = (planet) => Math.max(1.5, Math.min(14, planetSpacing / 5) * (0.35 + 0.65 * Math.sqrt(planet.stake / maxStake)));
  return { projectPoint, planetSpacing, circles: timeline.planets.map((planet, id) => [...projectPoint(...cells[id]), computeRadius(planet)]) };
}

function drawMap(canvas, timeline, time, holdings, fleets) {
  const context = prepareContext(canvas);
  const { projectPoint, planetSpacing, circles } = layOutPlanets(timeline, canvas);
  const { min_x, min_y, max_x, max_y } = timeline.getFrameAt(time).bounds;
  const [left, bottom] = projectPoint(-min_x - 0.5, -min_y - 0.5);
  const [right, top] = projectPoint(max_x + 0.5, max_y + 0.5);
  drawPath(context, { fill: "#f7f9fb", stroke: FAINT_COLOUR, dash: [5, 4] }, () => context.rect(left, top, right - left, bottom - top));

  const visibleFleets = fleets.filter((fleet) => fleet.to !== null);
  for (const fleet of visibleFleets) {
    const route = [circles[fleet.from], circles[fleet.to]];
    drawPath(context, { stroke: timeline.colours[fleet.owner], alpha: 0.22 }, tracePolyline(context, route));
  }
  circles.forEach((circle, id) => holdings.has(id) || drawPlanet(context, timeline, time, circle));
  holdings.forEach((holding, id) => drawPlanet(context, timeline, time, circles[id], holding));
  visibleFleets.forEach((fleet) => drawFleet(context, timeline, time, circles, fleet));
  const animationDuration = timeline.framing.period;
  for (const { to, owner, ended, arrival } of timeline.listArrivalsBetween(time - animationDuration, time)) {
    if (arrival.encounter !== "gift") drawBattle(context, circles[to], timeline.colours[owner], (time - ended) / animationDuration);
  }
  const drawLabel = planetSpacing > 55 ? createLabelDrawer(context) : () => {};
  Map.groupBy(fleets.filter((fleet) => fleet.to === null), (fleet) => fleet.from).forEach((hiddenFleets, from) => {
    const [x, y, radius] = circles[from];
    drawPath(context, { stroke: timeline.colours[hiddenFleets.at(-1).owner], width: 1.5, dash: [3, 3] }, () => context.arc(x, y, radius + 7, 0, TAU));
    drawLabel(`${formatCompact(hiddenFleets.reduce((sum, fleet) => sum + fleet.ships, 0))} → ?`, x, y - radius - 14, MUTED_COLOUR);
  });
  const garrisons = [...holdings.values()].filter(({ owner, ships }) => owner !== null && ships !== undefined);
  for (const { id, ships } of garrisons.sort((a, b) => b.ships - a.ships)) {
    const [x, y, radius] = circles[id];
    drawLabel(formatCompact(ships), x, y + radius + 11, TEXT_COLOUR);
  }
}

/** Returns a function that draws a label, unless it would overlap an earlier one. */
function createLabelDrawer(context) {
  const labelBoxes = [];
  return (text, x, y, colour) => {
    const halfWidth = context.measureText(text).width / 2 + 1;
    if (labelBoxes.some((other) => Math.abs(other.x - x) < other.halfWidth + halfWidth && Math.abs(other.y - y) < 11)) return;
    labelBoxes.push({ x, y, halfWidth });
    drawText(context, text, x, y, colour);
  };
}

function drawPlanet(context, timeline, time, [x, y, radius], holding) {
  const colour = timeline.colours[holding?.owner];
  const style = colour ? { fill: holding.active ? colour : "#fff", stroke: colour, width: 2 } : { fill: FAINT_COLOUR };
  drawPath(context, style, () => context.arc(x, y, radius, 0, TAU));
  if (holding?.exit_start) {
    const progress = Math.min(1, (time - holding.exit_start) / timeline.rules.exit_duration);
    drawPath(context, { stroke: FAINT_COLOUR, width: 2.5 }, () => context.arc(x, y, radius + 3.5, 0, TAU));
    drawPath(context, { stroke: TEXT_COLOUR, width: 2.5 }, () => context.arc(x, y, radius + 3.5, -TAU / 4, (progress - 0.25) * TAU));
  }
}

function drawFleet(context, timeline, time, circles, { from, to, owner, ships, launch, earliest, wanted: requestedArrival }) {
  const [fromX, fromY] = circles[from];
  const [toX, toY] = circles[to];
  const progress = Math.min(1, (time - launch) / (Math.max(earliest, requestedArrival) - launch));
  const x = fromX + (toX - fromX) * progress;
  const y = fromY + (toY - fromY) * progress;
  const heading = Math.atan2(toY - fromY, toX - fromX);
  const size = Math.min(12, 4 + Math.sqrt(ships) / 80);
  const computeVertex = ([angle, length]) => [x + Math.cos(heading + angle) * size * length, y + Math.sin(heading + angle) * size * length];
  const arrowhead = [[0, 1], [2.5, 1], [Math.PI, 0.4], [-2.5, 1], [0, 1]].map(computeVertex);
  drawPath(context, { fill: timeline.colours[owner], stroke: "#fff", width: 0.75 }, tracePolyline(context, arrowhead));
}

/** Draws rays in the attacker's colour, which expand and fade as `age` goes from 0 to 1. */
function drawBattle(context, [x, y, radius], colour, age) {
  for (let angle = 0.3; angle < TAU; angle += TAU / 8) {
    const ray = [4, 11].map((length) => radius + length + age * 6).map((distance) => [x + Math.cos(angle) * distance, y + Math.sin(angle) * distance]);
    drawPath(context, { stroke: colour, width: 2, alpha: 1 - age * 0.85 }, tracePolyline(context, ray));
  }
}

function drawScores(canvas, timeline, time) {
  const context = prepareContext(canvas);
  const width = canvas.clientWidth;
  const baselineY = canvas.clientHeight - 16;
  const maxScore = timeline.frames.reduce((maxScore, frame) => Math.max(maxScore, ...frame.scores), 0);
  const toX = (time) => 1 + ((time - timeline.start) / (timeline.end - timeline.start)) * (width - 2);
  const toY = (score) => baselineY - (score / (maxScore || 1)) * (baselineY - 16);
  const stride = Math.ceil(((timeline.end - timeline.start) / SECONDS_PER_DAY / width) * 56);
  for (let day = 0; toX(timeline.start + day * SECONDS_PER_DAY) < width - 40; day += stride) {
    const left = toX(timeline.start + day * SECONDS_PER_DAY);
    drawPath(context, { stroke: "#e4e8ec" }, tracePolyline(context, [[left, 14], [left, baselineY + 14]]));
    drawText(context, `day ${day + 1}`, left + 4, baselineY + 9, MUTED_COLOUR, "left");
  }
  drawPath(context, { stroke: FAINT_COLOUR }, tracePolyline(context, [[0, baselineY], [width, baselineY]]));
  timeline.colours.forEach((stroke, seat) => {
    drawPath(context, { stroke, width: 2 }, tracePolyline(context, timeline.frames.map((frame) => [toX(frame.time), toY(frame.scores[seat])])));
  });
  drawPath(context, { fill: "#fff", alpha: 0.55 }, () => context.rect(toX(time), 0, width, baselineY));
  drawPath(context, { stroke: TEXT_COLOUR, width: 2 }, tracePolyline(context, [[toX(time), 14], [toX(time), baselineY]]));
  drawText(context, `score, from 0 to ${formatTokens(maxScore)} tokens; drag to scrub`, 0, 6, MUTED_COLOUR, "left");
}
