//! The value in soldiers of defence points, allies and reinforcements.

use super::{BandCheck, WaveAudit, append_curve_bounds, build_curve_rows, build_linear_axis, find_break_even};
use crate::censored::CensoredEstimate;
use tiltyard_core::waves::{Arrival, Battle};
use tiltyard_core::{MetricKind::Share, Result};
use tiltyard_reports::Chart;
use tiltyard_studies::{audit::Band, charts::Grouping, say};

pub(super) const POINTS_WORTH: Band =
    Band::from_bounds("points_worth", Share, 0.01, 0.25, "The rise in attackers needed for 10 more defence points");
pub(super) const ALLY_WORTH: Band =
    Band::from_bounds("ally_worth", Share, 0.05, 0.5, "The share of attackers that one more ally saves");
pub(super) const LATE_WORTH: Band =
    Band::at_least("late_worth", Share, 0.5, "A half-time reinforcement's worth, against one at the start,");

impl WaveAudit<'_, '_> {
    pub(super) fn evaluate_points(&mut self) -> Result<Chart> {
        let find_with_defender_points = |mut battle: Battle, points| {
            battle.defender.points = points;
            find_break_even(&battle)
        };
        let point_values = (0..=6).map(|step| step * 10 * self.battle.points_per_percent);
        let defender_curve = self.compute_curve(point_values.clone(), find_with_defender_points)?;
        let attacker_curve = self.compute_curve(point_values, |mut battle, points| {
            battle.attacker.points = points;
            find_break_even(&battle)
        })?;
        let rows =
            [("defender", &defender_curve), ("attacker", &attacker_curve)].into_iter().flat_map(|(side, curve)| {
                build_curve_rows("break_even_attackers", "points", curve)
                    .into_iter()
                    .map(move |row| row.with_player(side))
            });
        let y_axis = self.mark_break_even(build_linear_axis("attackers needed"));
        let plot = self.hearing.add_estimates("defence_points", rows).build_lines(
            "points",
            build_linear_axis("defence points"),
            y_axis,
            Grouping::by_player().with_format(|side| format!("the {side}'s points")),
        );
        let caption = append_curve_bounds(
            "The attackers needed to win half the time, as either side's points change and the other's stay as set.",
            "points",
            &[&defender_curve, &attacker_curve],
        );

        // The save chance changes only at multiples of `points_per_percent`, so 10 is rounded up to such a multiple.
        let added_points = 10_u64.next_multiple_of(self.battle.points_per_percent);
        let raised = find_with_defender_points(self.battle.clone(), self.battle.defender.points + added_points);
        let attackers_per_point = raised.map(|raised| (raised - self.break_even) / added_points as f64);
        let quantity = attackers_per_point.map(|attackers| 10.0 * attackers / self.break_even);
        let check = BandCheck {
            band: POINTS_WORTH,
            quantity,
            subject: "what defence points are worth",
            titles: [
                "Defence points are worth too little",
                "Defence points are worth having",
                "Defence points are worth too much",
            ],
            evidence: format!(
                "A defence point is worth {} attackers: {added_points} more raise the break-even force from {} to {}, or {} for 10.",
                attackers_per_point.format_value(say::format_number),
                say::format_number(self.break_even),
                raised.format_value(say::format_number),
                quantity.format_value(say::format_percent)
            ),
            advice: [
                "Lower points_per_percent.",
                "Raise points_per_percent, or cap the points: each is worth more than the last.",
            ],
            sweep_variable: "defender_points=0..100:11".into(),
        };
        Ok(self.report_check(check, Chart::new("points", "What defence points are worth", caption, plot)))
    }

    pub(super) fn evaluate_allies(&mut self) -> Result<Chart> {
        let players = self.battle.attacker.players;
        let curve =
            self.compute_curve(players.saturating_sub(8).max(1)..=(players + 1).max(5), |mut battle, players| {
                battle.attacker.players = players;
                find_break_even(&battle)
            })?;
        // An ally never raises the break-even force and does not help a single soldier, so this is never censored.
        let with_ally = curve
            .iter()
            .find(|point| point.0 == players + 1)
            .expect("the curve includes one more player")
            .1
            .clamped
            .value;
        let saved_share = (1.0 - with_ally / self.break_even).max(0.0);
        let check = BandCheck {
            band: ALLY_WORTH,
            quantity: CensoredEstimate::from_value(saved_share),
            subject: "what an ally is worth",
            titles: [
                "An ally adds almost nothing",
                "An ally helps without deciding everything",
                "An ally is worth too much",
            ],
            evidence: format!(
                "One more ally is worth {} soldiers, or {} of the force: together they break even with {} instead of {}.",
                say::format_number((saved_share * self.break_even * 10.0).round() / 10.0),
                say::format_percent(saved_share),
                say::format_number(with_ally),
                say::format_number(self.break_even)
            ),
            advice: [
                "An ally only widens the frontage, so it helps only a force that overfills it. Lower frontage.",
                "Let defenders have allies too, with defending_players.",
            ],
            sweep_variable: "players=1,2,3,4".into(),
        };
        let caption = append_curve_bounds(
            "The pooled attackers needed to win half the time. Each player lets another frontage of them fire.",
            "players",
            &[&curve],
        );
        let y_axis = self.mark_break_even(build_linear_axis("attackers needed"));
        let plot = self
            .hearing
            .add_estimates("allies", build_curve_rows("break_even_attackers", "players", &curve))
            .build_lines(
                "players",
                build_linear_axis("attacking players"),
                y_axis,
                Grouping::single("all players together"),
            );
        Ok(self.report_check(check, Chart::new("allies", "What allies are worth", caption, plot)))
    }

    pub(super) fn evaluate_reinforcements(&mut self) -> Result<Chart> {
        let soldiers = self.battle.defender.soldiers.div_ceil(4);
        let Self { break_even, mean_waves, .. } = *self;
        // Arrival times are in eighths of the break-even battle's duration, up to 1.5 times that duration.
        let compute_wave = |eighths: u32| 1 + (mean_waves * f64::from(eighths) / 8.0).ceil() as u64;
        let curve = self.compute_curve([0, 2, 4, 6, 7, 8, 10, 12].map(compute_wave), |mut battle, wave| {
            battle.defender.reinforcements.push(Arrival { wave, soldiers });
            find_break_even(&battle).map(|attackers| (attackers - break_even).max(0.0))
        })?;
        let half_time_wave = compute_wave(4);
        let [early_worth, late_worth] = [1, half_time_wave]
            .map(|wave| curve.iter().find(|point| point.0 == wave).expect("the curve includes both waves").1);
        let check = BandCheck {
            band: LATE_WORTH,
            quantity: match early_worth.clamped.value > 0.0 {
                true => late_worth.divide_by(early_worth),
                false => CensoredEstimate::from_value(0.0),
            },
            subject: "what a late reinforcement is worth",
            titles: [
                "Reinforcements come too late to matter",
                "Reinforcements still count at half-time",
                "Late reinforcements count too much",
            ],
            evidence: format!(
                "{} more defenders are worth {} attackers if they are there from the start, and {} if they join at wave {half_time_wave}.",
                say::format_count(soldiers),
                early_worth.format_value(say::format_number),
                late_worth.format_value(say::format_number)
            ),
            advice: ["Lower frontage or lethality, so that battles last long enough to join.", "Raise frontage."],
            sweep_variable: format!("defender_reinforcements=1:{soldiers},{half_time_wave}:{soldiers}"),
        };
        let caption = append_curve_bounds(
            "How many more attackers it takes to break even, by when the reinforcement arrives. \
             One that comes after the last defender has died does nothing.",
            "wave",
            &[&curve],
        );
        let plot = self
            .hearing
            .add_estimates("reinforcements", build_curve_rows("added_attackers", "wave", &curve))
            .build_lines(
                "wave",
                build_linear_axis("the wave that they join"),
                build_linear_axis("worth (attackers)"),
                Grouping::single(&format!("{} more defenders", say::format_count(soldiers))),
            );
        Ok(self.report_check(check, Chart::new("reinforcements", "What a reinforcement is worth", caption, plot)))
    }
}
