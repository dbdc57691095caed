// A conquest bot in JavaScript: it stakes cheap planets, sends 90% of a garrison to the capturable planet with the
// lowest travel time per token staked, and exits before the end.
//
//     tiltyard check-bot "node examples/bot.js"
//
// docs/external-bots.md describes the lines that it reads and writes.
// @ts-check

const readline = require("node:readline");

/** @typedef {Record<string, any>} Json */

/**
 * Returns a fleet's travel time between two planets, in seconds.
 * @type {(rules: Json, from: Json, to: Json) => number}
 */
function computeTravelTime(rules, from, to) {
  const dx = 4 * (from.x - to.x) + from.sub_x - to.sub_x;
  const dy = 4 * (from.y - to.y) + from.sub_y - to.sub_y;
  const distance = Math.floor(Math.sqrt(dx * dx + dy * dy));
  return Math.floor((distance * (rules.time_per_distance / 4) * 10000) / from.speed);
}

/**
 * Returns the damage that a fleet deals, divided by the number of defenders.
 * @type {(rules: Json, shipRatio: number, statRatio: number) => number}
 */
function computeDamageRatio(rules, shipRatio, statRatio) {
  return shipRatio * (1 - rules.size_factor + rules.size_factor * shipRatio) * statRatio;
}

/** @type {(start: Json, observation: Json) => Json[]} */
function chooseOrders({ seat, teams, rules, framing, map }, { now, bounds, seats, planets, my_fleets }) {
  /** @type {number[]} */
  const ids = [...map.keys()];
  const ownedPlanets = ids.filter((id) => planets.owner[id] === seat && planets.active[id] && !planets.exit_start[id]);
  const lastExitTime = framing.end - rules.exit_duration - 1;
  if (now <= lastExitTime && lastExitTime < now + framing.period) {
    return ownedPlanets.map((planet) => ({ order: "exit", planet }));
  }

  const orders = [];
  const targeted = new Set(my_fleets.map((/** @type {Json} */ fleet) => fleet.to));
  const enemyPlanets = ids.filter((id) => planets.active[id] && teams[planets.owner[id]] !== teams[seat]);
  for (const from of ownedPlanets) {
    const ships = Math.floor(planets.ships[from] * 0.9);
    const getTravelTime = (/** @type {number} */ to) => computeTravelTime(rules, map[from], map[to]);
    const capturable = enemyPlanets.filter((to) => {
      const defenders = planets.defenders[to] + (map[to].production * getTravelTime(to)) / 3600;
      const deadline = planets.exit_start[to] ? planets.exit_start[to] + rules.exit_duration : framing.end;
      const canCapture = computeDamageRatio(rules, ships / defenders, map[from].attack / map[to].defense) > 1.2;
      return canCapture && now + getTravelTime(to) < deadline && !targeted.has(to);
    });
    const [to] = capturable.sort((a, b) => getTravelTime(a) / map[a].stake - getTravelTime(b) / map[b].stake);
    if (to !== undefined) {
      targeted.add(to);
      orders.push({ order: "send", from, to, ships });
    }
  }

  let wallet = now < lastExitTime / 2 ? seats[seat].wallet : 0;
  for (const planet of ids.sort((a, b) => map[a].stake - map[b].stake)) {
    const { x, y, stake } = map[planet];
    const isInBounds = -bounds.min_x <= x && x <= bounds.max_x && -bounds.min_y <= y && y <= bounds.max_y;
    if (isInBounds && planets.owner[planet] === null && stake <= wallet) {
      wallet -= stake;
      orders.push({ order: "stake", planet });
    }
  }
  return orders;
}

/** @type {Json} */
let start = {};
readline.createInterface({ input: process.stdin }).on("line", (line) => {
  const request = JSON.parse(line);
  start = request.start ?? start;
  console.log(JSON.stringify({ orders: chooseOrders(start, request) }));
});
