//! Test pages: a typical one, and one made of edge cases.

use tiltyard_reports::*;

pub const UNSAFE_STRINGS: [&str; 6] = [
    "<script>alert(1)</script>",
    "=cmd()",
    "../x",
    "\u{1b}[31m`@all` | *b* [a](b)\n# h",
    "\"><img src=//a.invalid>",
    "戦闘機と巡洋艦の艦隊",
];

fn create_reading(value: f64) -> Reading {
    // A value of 0.75 or more, but below 0.8, stands for an estimate with no interval.
    let margin = if (0.75..0.8).contains(&value) { f64::INFINITY } else { value.abs() * 0.06 };
    Reading { value, low: value - margin, high: value + margin }
}

fn compute_sine_value(row_index: usize, column_index: usize) -> f64 {
    0.5 + 0.4 * (row_index as f64 * 1.3 + column_index as f64 * 0.35).sin()
}

pub fn create_chart(id: &str, plot: Plot) -> Chart {
    Chart {
        id: id.into(),
        title: format!("Chart of {id}"),
        caption: "Higher is better. Bands are 95% intervals.".into(),
        plot,
    }
}

/// Creates a section with one chart of each kind, each with a series of `point_count` values for each name.
fn create_section(
    id: &str,
    names: &[String],
    point_count: usize,
    axis: &Axis,
    compute_value: impl Fn(usize, usize) -> f64,
) -> Section {
    let create_row = |row_index: usize| {
        (0..point_count)
            .map(|column_index| {
                (row_index != column_index || point_count < 2)
                    .then(|| create_reading(compute_value(row_index, column_index)))
            })
            .collect::<Vec<_>>()
    };
    let labels: Vec<_> = (0..point_count)
        .map(|column_index| names.get(column_index).cloned().unwrap_or(column_index.to_string()))
        .collect();
    let create_series = |(row_index, name): (usize, &String)| Series {
        name: name.clone(),
        points: (0..point_count)
            .map(|column_index| (column_index as f64 / 10.0, create_reading(compute_value(row_index, column_index))))
            .collect(),
    };
    let lines = Plot::Lines {
        x: Axis::new("size factor", Scale::Linear),
        y: axis.clone(),
        series: names.iter().enumerate().take(30).map(create_series).collect(),
    };
    let create_bar_plot = |count: usize| Plot::Bars {
        categories: labels.iter().take(8).cloned().collect(),
        value: axis.clone(),
        series: (0..count.min(names.len()))
            .map(|row_index| (format!("seat {row_index}"), create_row(row_index)))
            .collect(),
    };
    let heat_map = Plot::HeatMap {
        columns: ("opponent".into(), labels.clone()),
        rows: ("player".into(), names.to_vec()),
        value: axis.clone(),
        cells: (0..names.len()).map(create_row).collect(),
    };
    let plots = [("lines", lines), ("bar", create_bar_plot(1)), ("bars", create_bar_plot(3)), ("heat", heat_map)];
    let charts = plots.into_iter().map(|(kind, plot)| create_chart(&format!("{id} {kind}"), plot)).collect();
    Section { title: id.into(), text: "What was measured, in a sentence.".into(), charts, tables: Vec::new() }
}

pub fn create_typical_page() -> Page {
    let players = ["rusher", "expander", "turtle", "raider", "nearest", "lookahead"].map(String::from).to_vec();
    let verdicts =
        [Some(Verdict::Healthy), None, Some(Verdict::Problem), Some(Verdict::Inconclusive), Some(Verdict::Healthy)];
    let create_finding = |index: usize| Finding {
        title: format!("Finding {index}: {} wins more often than it should against the field", players[index % 6]),
        verdict: verdicts[index % 5],
        evidence: "It scores 71.2% (69.0% to 73.3%) over 2,400 matches.".into(),
        band: Some("Healthy is 35% to 65%.".into()),
        advice: Some("Raise the size factor.".into()),
        command: Some("tiltyard sweep size_factor=0..1:11 --player rusher --player turtle".into()),
        chart: (index < 3).then(|| "scores lines".into()),
        replay: Some("replays/one.html".into()),
    };
    let axis = Axis::new("score", Scale::Percent).guided("even", 0.5, 0.5);
    let mut scores = create_section("scores", &players, 6, &axis, compute_sine_value);
    let rows = players.iter().map(|name| vec![name.clone(), "51% (48% to 54%)".into(), "2,400".into()]).collect();
    scores.tables.push(Table {
        title: "Scores".into(),
        header: ["player", "score", "matches"].map(String::from).into(),
        rows,
    });
    Page {
        title: "Balance of conquest".into(),
        facts: vec![("Rules".into(), "handbook".into()), ("Matches".into(), "12,000".into())],
        findings: (0..25).map(create_finding).collect(),
        sections: vec![scores],
        players,
        command: "tiltyard balance --seed 1".into(),
    }
}

pub fn create_edge_case_page() -> Page {
    let create_labels = |count: usize, stem: &str| (0..count).map(|index| format!("{stem}{index}")).collect::<Vec<_>>();
    let unsafe_labels = UNSAFE_STRINGS.map(String::from).to_vec();
    let short_labels = create_labels(3, "p");
    let long_label = "an unreasonably long name for anything, which goes on and on WWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWW ";
    let linear = Axis::new("value", Scale::Linear);
    let log = Axis::new("ratio", Scale::Log).guided("fair", 0.8, 1.25);
    let mut sections = vec![
        create_section(
            "unsafe",
            &unsafe_labels,
            6,
            &Axis::new(UNSAFE_STRINGS[1], Scale::Percent).guided(UNSAFE_STRINGS[0], 0.4, 0.6),
            compute_sine_value,
        ),
        create_section(
            "long",
            &create_labels(4, long_label),
            4,
            &Axis::new(long_label, Scale::Linear).guided(long_label, 0.0, 0.0),
            |row_index, column_index| compute_sine_value(row_index, column_index) - 0.5,
        ),
        create_section("many", &create_labels(100, "bot "), 100, &linear, compute_sine_value),
        create_section("one", &short_labels[..1], 1, &linear, |_, _| 3.0),
        create_section("empty", &[], 0, &linear, compute_sine_value),
        create_section("zero", &short_labels, 3, &linear, |_, _| 0.0),
        create_section("huge", &short_labels, 3, &linear, |row_index, column_index| {
            (compute_sine_value(row_index, column_index) - 0.5) * f64::MAX
        }),
        create_section("tiny", &short_labels, 3, &linear, |row_index, column_index| {
            compute_sine_value(row_index, column_index) * 1e-200
        }),
        create_section("ratios", &short_labels, 9, &log, |row_index, column_index| {
            (column_index as f64 - 1.0) * 10_f64.powi(row_index as i32 * 3 - 3)
        }),
        create_section("non-finite", &short_labels, 3, &linear, |row_index, _| {
            [f64::NAN, f64::INFINITY, 1.0][row_index]
        }),
    ];
    sections[0].tables.push(Table {
        title: long_label.into(),
        header: unsafe_labels.clone(),
        rows: vec![unsafe_labels.clone(), create_labels(6, long_label)],
    });
    let create_finding = |text: &String| {
        let clone_text = || Some(text.clone());
        Finding {
            title: text.clone(),
            verdict: Some(Verdict::Problem),
            evidence: long_label.replace(' ', ""),
            band: clone_text(),
            advice: clone_text(),
            command: clone_text(),
            chart: clone_text(),
            replay: clone_text(),
        }
    };
    Page {
        title: UNSAFE_STRINGS[0].into(),
        facts: vec![(UNSAFE_STRINGS[4].into(), long_label.into())],
        findings: unsafe_labels.iter().map(create_finding).collect(),
        players: unsafe_labels,
        sections,
        command: UNSAFE_STRINGS[3].into(),
    }
}
