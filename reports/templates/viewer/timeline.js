// Reconstructs a conquest match's state at any time. `observerSeat` selects one seat's observation, or is null for the full state.

const SECONDS_PER_HOUR = 3600;
const SECONDS_PER_DAY = 24 * SECONDS_PER_HOUR;
const UNITS_PER_TOKEN = 10000;

const formatCompact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;
const formatTokens = new Intl.NumberFormat("en", { maximumFractionDigits: 1 }).format;

class MatchTimeline {
  constructor({ story, roster }) {
    Object.assign(this, story);
    this.start = this.frames[0].time;
    this.end = this.frames.at(-1).time;
    // Each player has the same colour as in its run's report, unless two seats would then share one.
    const colourIndices = this.players.map((player) => roster.indexOf(player) % COLOURS.length);
    const areDistinct = new Set(colourIndices).size === colourIndices.length && !colourIndices.includes(-1);
    this.colours = colourIndices.map((index, seat) => COLOURS[areDistinct ? index : seat]);
    this.arrivals = this.fleets.filter((fleet) => fleet.arrival).sort((a, b) => a.ended - b.ended);
    this.events = [
      ...this.arrivals.map((fleet) => ({ time: fleet.ended, seat: fleet.sender, text: this.#describeArrival(fleet) })),
      ...this.orders.map((order) => this.#describeOrder(order)),
      ...this.#listCompletedExits(),
    ].filter((event) => event.text).sort((a, b) => a.time - b.time);
  }

  formatTime(time) {
    const elapsed = time - this.start;
    const padDigits = (count) => String(Math.floor(count)).padStart(2, "0");
    return `day ${Math.floor(elapsed / SECONDS_PER_DAY) + 1}, ${padDigits((elapsed % SECONDS_PER_DAY) / SECONDS_PER_HOUR)}:${padDigits((elapsed % SECONDS_PER_HOUR) / 60)}`;
  }

  formatLocation(planet) {
    return `(${this.planets[planet].x}, ${this.planets[planet].y})`;
  }

  getFrameAt(time) {
    return this.frames.findLast((frame) => frame.time <= time);
  }

  /** Maps planet id to holding: the last frame, with later orders and arrivals applied. Production appears in the next frame. */
  computeHoldingsAt(time) {
    const frame = this.getFrameAt(time);
    const holdings = new Map(frame.planets.map((holding) => [holding.id, { ...holding }]));
    const updateHolding = (id, changes) => holdings.set(id, { id, active: false, exit_start: 0, ...holdings.get(id), ...changes });
    if (time === frame.time) return holdings;
    for (const order of this.orders.filter((order) => order.time === frame.time && !order.refused)) {
      if (order.order === "stake") updateHolding(order.planet, { owner: order.seat, active: true });
      if (order.order === "exit") updateHolding(order.planet, { exit_start: order.time });
      if (order.order === "transfer") updateHolding(order.planet, { owner: order.to });
    }
    for (const fleet of this.fleets.filter((fleet) => fleet.launch === frame.time)) {
      const ships = holdings.get(fleet.from)?.ships;
      if (ships) updateHolding(fleet.from, { ships: Math.max(0, ships - fleet.ships) });
    }
    for (const { to, owner, arrival } of this.listArrivalsBetween(frame.time, time)) {
      if (arrival.won) updateHolding(to, { owner, active: arrival.before.active, exit_start: 0 });
      if (holdings.has(to)) updateHolding(to, { ships: arrival.ships_after });
    }
    return holdings;
  }

  listArrivalsBetween(after, until) {
    return this.arrivals.filter((fleet) => after < fleet.ended && fleet.ended <= until);
  }

  /** Lists the fleets in flight. Other seats' destinations are removed here, so that no drawing code can reveal one. */
  listFleetsAt(time, observerSeat) {
    const inFlight = this.fleets.filter((fleet) => fleet.launch < time && time < (fleet.ended ?? Infinity));
    const removeDestination = ({ sender, owner, from, ships }) => ({ sender, owner, from, ships, to: null });
    return inFlight.map((fleet) => (observerSeat === null || fleet.sender === observerSeat ? fleet : removeDestination(fleet)));
  }

  /** Lists the last `count` events visible to `observerSeat`, the newest first. */
  listEventsAt(time, observerSeat, count) {
    const isVisible = ({ time: eventTime, visibleFrom }) => (observerSeat === null || !visibleFrom ? eventTime : (visibleFrom[observerSeat] ?? Infinity)) <= time;
    return this.events.filter(isVisible).slice(-count).reverse();
  }

  #describeArrival({ sender, to, ships, arrival: { encounter, won, before, fleet_loss, defenders } }) {
    const senderLabel = this.players[sender];
    const location = this.formatLocation(to);
    const defenderLabel = this.players[before.owner] ?? "natives";
    if (encounter === "gift") return before.owner === sender ? null : `${senderLabel} gives ${formatCompact(ships)} ships to ${location}`;
    const caught = won && before.exit_start ? ", and catches its exit" : "";
    const stake = won && before.active ? ` and its ${formatTokens(this.planets[to].stake / UNITS_PER_TOKEN)} tokens` : "";
    if (encounter === "undefended") return `${senderLabel} takes ${location}${stake} without a fight${caught}`;
    const fight = `${formatCompact(ships)} against ${formatCompact(defenders)}, losing ${formatCompact(fleet_loss)}`;
    return `${senderLabel} ${won ? `takes ${location}${stake} from ${defenderLabel}${caught}` : `is beaten by ${defenderLabel} at ${location}`}: ${fight}`;
  }

  /** Creates an order's event, one second after its frame. A refusal or a message is visible only to the seats involved. */
  #describeOrder({ order, time, seat, refused, planet, to, message, alliance }) {
    const createEvent = (description, visibleFrom) => ({ time: time + 1, seat, visibleFrom, text: description && `${this.players[seat]} ${description}` });
    const visibleToSender = { [seat]: time + 1 };
    if (refused) return createEvent(`has a ${order} order refused: ${refused.replaceAll("_", " ")}`, visibleToSender);
    const describeStake = () => `${this.formatLocation(planet)} for ${formatTokens(this.planets[planet].stake / UNITS_PER_TOKEN)} tokens`;
    switch (order) {
      case "stake": return createEvent(`stakes ${describeStake()}`);
      case "exit": return createEvent(`starts to exit ${describeStake()}`);
      case "transfer": return createEvent(`hands ${this.formatLocation(planet)} to ${this.players[to]}`);
      case "join": case "leave": return createEvent(`${order}s alliance ${alliance}`);
      case "tell": return createEvent(`tells ${this.players[to]}: ${this.#describeMessage(message)}`, { [to]: time + this.framing.period, ...visibleToSender });
      default: return createEvent(null);
    }
  }

  #describeMessage({ say, until, planet, at }) {
    if (say === "strike") return `strike ${this.planets[planet] ? this.formatLocation(planet) : planet} on ${this.formatTime(at)}`;
    return `${say === "offer_truce" ? "I offer" : "I accept"} a truce until ${this.formatTime(until)}`;
  }

  /** Lists an event for each exit whose duration elapsed before the match ended and before its planet was captured. */
  #listCompletedExits() {
    const exits = this.orders.filter(({ order, refused }) => order === "exit" && !refused);
    return exits.flatMap(({ time: startTime, seat, planet }) => {
      const time = startTime + this.rules.exit_duration;
      const caught = this.listArrivalsBetween(startTime, time).some(({ to, arrival }) => to === planet && arrival.won && arrival.before.exit_start);
      const text = `${this.players[seat]} exits ${this.formatLocation(planet)} with ${formatTokens(this.planets[planet].stake / UNITS_PER_TOKEN)} tokens`;
      return caught || time > this.end ? [] : [{ time, seat, text }];
    });
  }
}
