// Connects the timeline and its rendering to the page's buttons, slider and keyboard shortcuts.

/** The playback duration of a whole match at 1× speed. */
const PLAYBACK_SECONDS = 45;

const getElement = (id) => document.getElementById(id);

/** Creates an element. String children become text nodes, so a label is never parsed as markup. */
function createElement(tag, ...children) {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}

class Viewer {
  /** The id of the pending animation frame request, or null while paused. */
  frameRequestId = null;
  hoveredPlanetId = -1;

  constructor(timeline) {
    this.timeline = timeline;
    this.time = timeline.start;
    timeline.players.forEach((player, seat) => getElement("view").add(new Option(`${player} (seat ${seat})`, seat)));
    Object.assign(getElement("scrub"), { min: timeline.start, max: timeline.end, oninput: ({ target }) => this.seekTo(target.valueAsNumber) });
    getElement("play").onclick = () => this.togglePlayback();
    getElement("back").onclick = () => this.stepFrame(-1);
    getElement("forward").onclick = () => this.stepFrame(1);
    getElement("view").onchange = window.onresize = () => this.renderFrame();
    getElement("map").onpointermove = getElement("map").onpointerdown = getElement("map").onmouseleave = (event) => this.handlePointer(event);
    window.onkeydown = (event) => this.handleKey(event);
    this.renderFrame();
  }

  handleKey(event) {
    const selectOption = (select, index) => {
      if (select.options[index]) select.selectedIndex = index;
      this.renderFrame();
    };
    const speed = getElement("speed");
    const view = getElement("view");
    const action = {
      " ": () => this.togglePlayback(),
      arrowleft: () => this.stepFrame(-1),
      arrowright: () => this.stepFrame(1),
      arrowup: () => selectOption(speed, speed.selectedIndex + 1),
      arrowdown: () => selectOption(speed, speed.selectedIndex - 1),
      home: () => this.seekTo(this.timeline.start),
      end: () => this.seekTo(this.timeline.end),
      v: () => selectOption(view, (view.selectedIndex + 1) % view.length),
    }[event.key.toLowerCase()];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }

  handlePointer({ type, offsetX, offsetY }) {
    const distances = layOutPlanets(this.timeline, getElement("map")).circles.map(([x, y, radius]) => Math.hypot(x - offsetX, y - offsetY) - radius);
    const minDistance = Math.min(...distances);
    this.hoveredPlanetId = type !== "mouseleave" && minDistance < 10 ? distances.indexOf(minDistance) : -1;
    this.renderFrame();
  }

  stepFrame(direction) {
    const { frames } = this.timeline;
    const next = direction > 0 ? frames.find(({ time }) => time > this.time) : frames.findLast(({ time }) => time < this.time);
    this.seekTo(next?.time ?? this.time);
  }

  seekTo(time) {
    cancelAnimationFrame(this.frameRequestId);
    this.frameRequestId = null;
    this.time = time;
    this.renderFrame();
  }

  togglePlayback() {
    if (this.frameRequestId) return this.seekTo(this.time);
    const { start, end } = this.timeline;
    if (this.time >= end) this.time = start;
    let previousTimestamp = null;
    const advancePlayback = (timestamp) => {
      // Cap the time step, so that playback does not skip ahead after the tab was hidden.
      const seconds = Math.min(0.25, (timestamp - (previousTimestamp ?? timestamp)) / 1000);
      this.time += (seconds / PLAYBACK_SECONDS) * (end - start) * getElement("speed").value;
      previousTimestamp = timestamp;
      if (this.time >= end) return this.seekTo(end);
      this.frameRequestId = requestAnimationFrame(advancePlayback);
      this.renderFrame();
    };
    this.frameRequestId = requestAnimationFrame(advancePlayback);
    this.renderFrame();
  }

  renderFrame() {
    const { timeline, time } = this;
    const observerSeat = getElement("view").value === "" ? null : Number(getElement("view").value);
    const holdings = timeline.computeHoldingsAt(time);
    const fleets = timeline.listFleetsAt(time, observerSeat);
    const hiddenCount = fleets.filter((fleet) => fleet.to === null).length;
    getElement("play").textContent = this.frameRequestId ? "Pause" : "Play";
    getElement("scrub").value = time;
    getElement("clock").value = getElement("scrub").ariaValueText = time < timeline.end ? timeline.formatTime(time) : "the end";
    getElement("flights").textContent =
      `Fleets in flight: ${fleets.length}` + (observerSeat === null ? "" : `. Destination unknown: ${hiddenCount} (dashed rings)`);
    getElement("detail").textContent = this.hoveredPlanetId < 0 ? "" : this.describePlanet(this.hoveredPlanetId, holdings.get(this.hoveredPlanetId));
    getElement("players").replaceChildren(...timeline.players.map((_, seat) => this.createPlayerRow(seat, holdings, fleets)));
    const createLogItem = (event) => createElement("li", this.createColourDot(event.seat), createElement("time", timeline.formatTime(event.time)), event.text);
    getElement("log").replaceChildren(...timeline.listEventsAt(time, observerSeat, 40).map(createLogItem));
    drawMap(getElement("map"), timeline, time, holdings, fleets);
    drawScores(getElement("scores"), timeline, time);
  }

  createColourDot(seat) {
    const dot = createElement("i");
    dot.style.background = this.timeline.colours[seat];
    return dot;
  }

  createPlayerRow(seat, holdings, fleets) {
    const { scores, banked, staked } = this.timeline.getFrameAt(this.time);
    const planets = [...holdings.values()].filter(({ owner }) => owner === seat);
    const ships = [...planets, ...fleets.filter(({ owner }) => owner === seat)].reduce((sum, { ships = 0 }) => sum + ships, 0);
    const cells = [...[scores[seat], banked[seat] / UNITS_PER_TOKEN, staked[seat] / UNITS_PER_TOKEN].map(formatTokens), planets.length, formatCompact(ships)];
    return createElement("tr", createElement("td", this.createColourDot(seat), this.timeline.players[seat]), ...cells.map((cell) => createElement("td", cell)));
  }

  describePlanet(id, holding) {
    const { stake, attack, defense, speed, production, natives } = this.timeline.planets[id];
    const owner = this.timeline.players[holding?.owner] ?? "nobody";
    const occupancy = holding ? `${owner}${holding.ships === undefined ? "" : `, ${formatCompact(holding.ships)} ships`}` : `${formatCompact(natives)} natives`;
    const stats = `attack ${attack}, defense ${defense}, speed ${speed}, production ${production}`;
    return `${this.timeline.formatLocation(id)}: ${occupancy}. Stake ${formatTokens(stake / UNITS_PER_TOKEN)} tokens, ${stats}.`;
  }
}

const replay = JSON.parse(getElement("replay").textContent);
if (replay.format > FORMAT || !replay.story?.frames?.length) {
  getElement("facts").textContent = `This viewer shows conquest matches in replay format ${FORMAT}, and this replay is of another game or format.`;
  document.querySelector("main").remove();
} else {
  document.title = getElement("title").textContent = replay.players.join(" v ");
  const varied = Object.entries(replay.varied).map(([name, value]) => `, ${name}=${value}`).join("");
  getElement("facts").textContent = `${replay.result}. ${replay.arena}, ${replay.rules} rules${varied}, seed ${replay.deal.seed}`;
  new Viewer(new MatchTimeline(replay));
}
