//! The dependence of the win probability, the damage and the duration on the number of attackers.

use super::{BandCheck, WaveAudit, build_curve_rows, build_linear_axis, convert_attacker_count};
use crate::censored::CensoredEstimate;
use tiltyard_core::MetricKind::{Amount, Share};
use tiltyard_core::Result;
use tiltyard_core::waves::{Battle, Odds};
use tiltyard_reports::{Axis, Chart, Scale};
use tiltyard_studies::{
    audit::Band,
    charts::{EstimateRow, Grouping},
    say,
};

pub(super) const LUCK: Band = Band::from_bounds(
    "luck",
    Share,
    0.05,
    0.5,
    "The span from a 5% to a 95% chance, as a share of the break-even force,",
);
pub(super) const HEADROOM: Band =
    Band::at_least("headroom", Amount, 1.2, "The force past which more adds nothing, over the break-even force,");
pub(super) const BATTLE_HOURS: Band =
    Band::at_most("battle_hours", Amount, 24.0, "The hours that an even battle lasts");

impl WaveAudit<'_, '_> {
    /// Computes rows of `metric` for `point_count` evenly spaced numbers of attackers from `low` to `high`.
    fn sweep_attackers(
        &self,
        metric: &str,
        [low, high]: [f64; 2],
        point_count: u32,
        extract_metric: impl Fn(Odds) -> f64 + Sync,
    ) -> Result<Vec<EstimateRow>> {
        let attacker_counts = (0..point_count)
            .map(|index| (low + (high - low) * f64::from(index) / f64::from(point_count - 1)).round() as u64)
            .map(|attackers| attackers.clamp(1, Battle::MAX_SOLDIERS));
        let curve = self.compute_curve(attacker_counts, |battle, attackers| {
            CensoredEstimate::from_value(extract_metric(battle.with_attackers(attackers).compute_odds()))
        })?;
        Ok(build_curve_rows(metric, "attackers", &curve))
    }

    /// Formats a `sweep` variable that ranges from half to twice the break-even force.
    fn format_attacker_variable(&self) -> String {
        let [low, high] =
            [0.5, 2.0].map(|factor| ((self.break_even * factor).ceil() as u64).clamp(1, Battle::MAX_SOLDIERS));
        format!("attackers={low}..{high}:{}", (high - low + 1).min(16))
    }

    pub(super) fn evaluate_randomness(&mut self) -> Result<Chart> {
        let [lower_end, upper_end] =
            [0.05, 0.95].map(|probability| convert_attacker_count(self.battle.find_min_attackers(probability)));
        // The lower end is at most the break-even force, so only the upper end can be censored.
        let [low, high] = [lower_end, upper_end].map(|end| end.clamped.value);
        let quantity = upper_end.map(|high| (high - low) / self.break_even);
        let check = BandCheck {
            band: LUCK,
            quantity,
            subject: "how much luck decides",
            titles: ["Battles hold almost no luck", "Luck decides only close battles", "Luck decides too much"],
            evidence: format!(
                "The attacker's chance goes from 5% with {} soldiers to 95% with {}, a span of {} of the break-even force.",
                say::format_number(low),
                upper_end.format_value(say::format_number),
                quantity.format_value(say::format_percent)
            ),
            advice: [
                "Lower lethality, or keep armies smaller: chance averages out over many shots.",
                "Raise lethality, or make armies larger.",
            ],
            sweep_variable: self.format_attacker_variable(),
        };
        let padding = (high - low) / 2.0 + 1.0;
        let rows =
            self.sweep_attackers("attacker_wins", [low - padding, high + padding], 25, |odds| odds.attacker_wins)?;
        let guide_label = if upper_end.is_censored() { "5% to the search's limit, below 95%" } else { "5% to 95%" };
        let plot = self.hearing.add_estimates(LUCK.name, rows).build_lines(
            "attackers",
            build_linear_axis("attackers").guided(guide_label, low, high),
            Axis::new("chance to win", Scale::Percent),
            Grouping::single("attacker"),
        );
        let caption = "Outside the shaded span, numbers alone decide at least 19 battles in 20.";
        Ok(self.report_check(check, Chart::new("luck", "How much is luck", caption, plot)))
    }

    pub(super) fn evaluate_headroom(&mut self) -> Result<Chart> {
        let max_damage = self.battle.compute_damage(u64::MAX) as f64;
        let is_saturated = |odds: &Odds| odds.attacker_wins >= 0.99 && odds.compute_mean_damage() >= 0.99 * max_damage;
        let saturation = convert_attacker_count(self.battle.find_min_attackers_where(is_saturated));
        let attackers = saturation.clamped.value;
        let range = [self.break_even / 2.0, attackers * 1.5];
        let mut rows = self.sweep_attackers("attacker_wins", range, 25, |odds| odds.attacker_wins)?;
        if max_damage > 0.0 {
            rows.extend(
                self.sweep_attackers("damage_share", range, 25, |odds| odds.compute_mean_damage() / max_damage)?,
            );
        }
        let quantity = saturation.map(|attackers| attackers / self.break_even);
        let mut x_axis = build_linear_axis("attackers");
        let (evidence, caption) = if saturation.is_censored() {
            let evidence = format!(
                "No force of up to {} attackers, {} times the break-even force, both wins 99% of battles and does 99% of \
                 the most damage.",
                say::format_number(attackers),
                say::format_number(quantity.clamped.value)
            );
            (evidence, "More soldiers still help at the search's limit.")
        } else {
            let format_losses = |attackers: f64| {
                say::format_number(self.battle.with_attackers(attackers as u64).compute_odds().attacker.mean_losses)
            };
            let larger_force = (2.0 * attackers).min(Battle::MAX_SOLDIERS as f64);
            let evidence = format!(
                "{} attackers, {} times the break-even force, win at least 99% of battles and do 99% of the most damage. \
                 They lose {}, and {} would lose {}.",
                say::format_number(attackers),
                say::format_number(quantity.clamped.value),
                format_losses(attackers),
                say::format_number(larger_force),
                format_losses(larger_force)
            );
            x_axis = x_axis.guided("99% of both", attackers, attackers);
            (evidence, "Past the dashed line, a larger army neither wins more often nor does more damage.")
        };
        let healthy_title = format!("More soldiers keep helping up to {}", saturation.format_value(say::format_number));
        let check = BandCheck {
            band: HEADROOM,
            quantity,
            subject: "where more soldiers stop helping",
            titles: [
                "More soldiers stop helping just past break-even",
                &healthy_title,
                "Full damage takes too many soldiers",
            ],
            evidence,
            advice: ["Raise max_damage or soldiers_per_damage.", "Lower max_damage or soldiers_per_damage."],
            sweep_variable: self.format_attacker_variable(),
        };
        let labels = [("attacker_wins", "chance to win"), ("damage_share", "damage, as a share of the most")];
        let series = Grouping::by_metric().with_labels(labels.into_iter().take(if max_damage > 0.0 { 2 } else { 1 }));
        let data = self.hearing.add_estimates(HEADROOM.name, rows);
        let plot = data.build_lines("attackers", x_axis, Axis::new("share", Scale::Percent), series);
        Ok(self.report_check(check, Chart::new("saturation", "Where more soldiers stop helping", caption, plot)))
    }

    pub(super) fn evaluate_duration(&mut self) -> Result<Chart> {
        let battle = &self.battle;
        let range = [self.break_even / 8.0, self.break_even * 2.0];
        let rows = self.sweep_attackers("hours", range, 16, |odds| battle.compute_hours(odds.mean_waves))?;
        let hours = battle.compute_hours(self.mean_waves);
        let healthy_title = format!("An even battle lasts {} hours", say::format_number(hours));
        let check = BandCheck {
            band: BATTLE_HOURS,
            quantity: CensoredEstimate::from_value(hours),
            subject: "how long battles last",
            titles: ["Battles end too soon", &healthy_title, "Battles drag on"],
            evidence: format!(
                "With {} attackers it takes {} waves on average, which is {} hours at {} minutes a wave.",
                say::format_number(self.break_even.ceil()),
                say::format_number(self.mean_waves),
                say::format_number(hours),
                say::format_number(battle.wave_minutes)
            ),
            advice: ["Raise wave_minutes, or lower frontage.", "Lower wave_minutes, or raise frontage or lethality."],
            sweep_variable: self.format_attacker_variable(),
        };
        let x_axis = self.mark_break_even(build_linear_axis("attackers"));
        let data = self.hearing.add_estimates("duration", rows);
        let plot = data.build_lines(
            "attackers",
            x_axis,
            build_linear_axis("game time (hours)"),
            Grouping::single("mean duration"),
        );
        let caption = "The mean length of a battle against the defenders as set, whoever wins.";
        Ok(self.report_check(check, Chart::new("duration", "How long battles last", caption, plot)))
    }
}
