//! Formats a forecast for the terminal.

use super::distribution::{Distribution, ResourceDistribution};
use super::forecast::{FleetForecast, Forecast};
use super::round_report::RoundReport;
use comfy_table::{CellAlignment, Table, presets};
use itertools::Itertools;
use std::fmt::{self, Display, Formatter};
use tiltyard_core::fleet::{MAX_RESEARCH_LEVEL, Resources, Side};
use tiltyard_studies::say;

/// Formats a table with a left-aligned name column and right-aligned numbers.
fn format_table(header: &[impl ToString], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header.iter().map(ToString::to_string)).add_rows(rows);
    table.column_iter_mut().skip(1).for_each(|column| column.set_cell_alignment(CellAlignment::Right));
    table.trim_fmt()
}

fn format_mean(distribution: &Distribution) -> String {
    say::format_number(distribution.compute_summary().mean)
}

fn format_range(distribution: &Distribution) -> String {
    let summary = distribution.compute_summary();
    [summary.low, summary.high].map(say::format_number).into_iter().dedup().join(" to ")
}

/// Returns `attacker`, or a numbered form such as `attacker 2` if the side has several fleets.
fn format_owner(side: Side, fleet: usize, fleets: usize) -> String {
    if fleets > 1 { format!("{side} {}", fleet + 1) } else { side.to_string() }
}

impl Display for Forecast {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if let Some(min_win) = self.min_win {
            let target = say::format_percent(min_win.target);
            match min_win.multiple {
                Some(multiple) => writeln!(
                    f,
                    "{multiple} times the attacking fleet, rounded up, is the least that wins {target}. With it, on a different seed:\n"
                )?,
                None => writeln!(f, "No multiple of the attacking fleet wins {target} of battles. As it stands:\n")?,
            }
        }
        let [attacker, draw, defender] = [0, 1, 2].map(|result| say::format_share(self.odds[result]));
        writeln!(f, "Attacker wins  {attacker}\nDraw           {draw}\nDefender wins  {defender}")?;
        let battles = if self.runs == 1 { "battle" } else { "battles" };
        let runs = say::format_count(self.runs);
        let rounds = format_mean(&self.rounds);
        writeln!(
            f,
            "{runs} {battles} under {} rules, of {rounds} rounds on average. A range holds 95% of them.",
            self.rules
        )?;
        for side in Side::BOTH {
            for (index, fleet) in self.fleets[side].iter().enumerate().filter(|(_, fleet)| !fleet.units.is_empty()) {
                write_fleet(f, &format_owner(side, index, self.fleets[side].len()), fleet)?;
            }
        }
        self.write_resources(f)?;
        self.write_bounces(f)?;
        self.report.iter().try_for_each(|report| report.fmt(f))?;
        if !self.skipped.is_empty() {
            writeln!(f, "\nSkipped, as not part of this battle:")?;
            self.skipped.iter().try_for_each(|skipped| {
                writeln!(f, "  {}, line {}: {:.100}", skipped.source, skipped.line, skipped.text)
            })?;
        }
        self.notes.iter().try_for_each(|note| write!(f, "\nNote: {note}"))
    }
}

fn write_fleet(f: &mut Formatter<'_>, owner: &str, fleet: &FleetForecast) -> fmt::Result {
    let has_defences = fleet.units.iter().any(|stack| stack.rebuilt.is_some());
    let header = ["unit", "count", "destroyed", "range", "rebuilt", "range"];
    let rows = fleet.units.iter().map(|stack| {
        let distributions = [&stack.destroyed]
            .into_iter()
            .chain(&stack.rebuilt)
            .flat_map(|distribution| [format_mean(distribution), format_range(distribution)]);
        [stack.unit.clone(), say::format_count(stack.count)].into_iter().chain(distributions).collect()
    });
    let research = fleet.tech.iter().map(|(name, level)| format!("{name} {level}")).join(", ");
    writeln!(f, "\nThe {owner}, with {research}:\n{}", format_table(&header[..if has_defences { 6 } else { 4 }], rows))
}

impl Forecast {
    fn write_resources(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut labelled_rows: Vec<(String, &ResourceDistribution)> = Vec::new();
        for side in Side::BOTH {
            labelled_rows.push((format!("{side} loses"), &self.losses[side]));
            let allies = &self.fleets[side];
            for (index, fleet) in allies.iter().enumerate().filter(|_| allies.len() > 1) {
                let owner = format_owner(side, index, allies.len());
                labelled_rows.push((format!("  {owner} loses"), &fleet.losses));
                labelled_rows.extend(fleet.loot.iter().map(|loot| (format!("  {owner} loots"), loot)));
            }
        }
        let totals = [
            ("loot", &self.loot),
            ("debris", &self.debris),
            ("attacker's profit", &self.profit),
            ("  with the debris", &self.profit_with_debris),
        ];
        labelled_rows.extend(totals.map(|(name, distribution)| (name.to_owned(), distribution)));
        let rows = labelled_rows.into_iter().map(|(name, distribution)| {
            vec![
                name,
                format_mean(&distribution.metal),
                format_mean(&distribution.crystal),
                format_mean(&distribution.deuterium),
                format_mean(&distribution.total),
                format_range(&distribution.total),
            ]
        });
        writeln!(
            f,
            "\n{}",
            format_table(&["after rebuilding", "metal", "crystal", "deuterium", "total", "range"], rows)
        )?;
        self.moon_chance.iter().try_for_each(|probability| {
            writeln!(f, "Chance of a moon: {}.", say::format_percent(probability.compute_summary().mean))
        })
    }

    fn write_bounces(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.bounces.is_empty() {
            return Ok(());
        }
        let rows = self.bounces.iter().map(|bounce| {
            let weapons_level = bounce
                .weapons_needed
                .map_or(format!("weapons over {MAX_RESEARCH_LEVEL}"), |level| format!("weapons {level}"));
            let shooter = format!("{}'s {}", bounce.side, bounce.shooter);
            vec![
                shooter,
                say::format_count(bounce.attack),
                bounce.target.clone(),
                say::format_count(bounce.shield),
                weapons_level,
            ]
        });
        let table = format_table(&["shooter", "attack", "target", "shield", "hurts from"], rows.unique());
        writeln!(f, "\nThese shots bounce, being under 1% of the target's shield:\n{table}")
    }
}

impl Display for RoundReport {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let result = self.winner.map_or("a draw".to_owned(), |side| format!("won by the {side}"));
        writeln!(f, "\nOne battle, round by round, {result}:")?;
        let rounds = (1..=self.shots.len()).map(|round| format!("round {round}"));
        let header = ["units left", "start"].map(String::from).into_iter().chain(rounds);
        let header = header.chain(["destroyed", "rebuilt"].map(String::from)).collect_vec();
        let mut rows = Vec::new();
        for side in Side::BOTH {
            let fleets = self.units[side].last().map_or(0, |stack| stack.fleet + 1);
            for stack in &self.units[side] {
                let name = format!("{}'s {}", format_owner(side, stack.fleet, fleets), stack.unit);
                let destroyed = stack.counts[0] - stack.counts[self.shots.len()];
                let counts = stack.counts.iter().copied().chain([destroyed, stack.rebuilt]);
                rows.push([name].into_iter().chain(counts.map(say::format_count)).collect());
            }
            let shots = self.shots.iter().map(|shots| say::format_count(shots[side]));
            rows.push(["  shots fired".to_owned(), String::new()].into_iter().chain(shots).collect());
        }
        let format_row = |(name, resources): (&str, Resources)| {
            [name.to_owned()].into_iter().chain(resources.to_array().map(say::format_number)).collect()
        };
        let amounts = [
            ("attacker loses", self.losses.attacker),
            ("defender loses", self.losses.defender),
            ("loot", self.loot),
            ("debris", self.debris),
            ("debris in orbit", self.debris_in_orbit),
        ];
        let amounts = format_table(&["", "metal", "crystal", "deuterium"], amounts.map(format_row));
        writeln!(f, "{}\n\n{amounts}", format_table(&header, rows))
    }
}
