//! Tests of the files that `draw` renders.

use crate::pages::{create_chart, create_edge_case_page, create_typical_page};
use std::collections::BTreeMap;
use tiltyard_reports::*;

fn render_text_files(page: &Page) -> BTreeMap<String, String> {
    draw(page, false).unwrap().into_iter().map(|(path, bytes)| (path, String::from_utf8(bytes).unwrap())).collect()
}

fn create_page(charts: Vec<Chart>) -> Page {
    Page { sections: vec![Section { charts, ..Section::default() }], ..Page::default() }
}

fn create_bar_plot(categories: &[&str], series: &str) -> Plot {
    let readings = vec![Some(Reading { value: -0.5, low: -1.0, high: 0.25 }); categories.len()];
    let categories = categories.iter().map(|&name| name.to_owned()).collect();
    Plot::Bars { categories, value: Axis::new("@gain", Scale::Linear), series: vec![(series.into(), readings)] }
}

#[test]
fn findings_are_sorted_by_verdict_in_every_format() {
    let files = render_text_files(&create_typical_page());
    for text in [&terminal(&create_typical_page()), &files["summary.md"], &files["report.html"]] {
        let offsets = ["Finding 2:", "Finding 22:", "Finding 3:", "Finding 0:", "Finding 1:"]
            .map(|title| text.find(title).unwrap());
        assert!(offsets.is_sorted(), "{offsets:?}");
        assert!(text.contains("5 problems"));
    }
}

#[test]
fn chart_ids_become_safe_and_distinct_file_names() {
    let ids = ["../x", "X", "x-2", "", "戦", "NUL", "com1", "a/b\\c:d"];
    let files = draw(&create_page(ids.map(|id| create_chart(id, create_bar_plot(&[], ""))).into()), false).unwrap();
    let names: Vec<_> =
        files.iter().filter_map(|(path, _)| path.strip_prefix("charts/")?.strip_suffix(".svg")).collect();
    assert_eq!(names, ["x", "x-2", "x-2-2", "chart", "chart-2", "nul-chart", "com1-chart", "a-b-c-d"]);
}

#[test]
fn csv_contains_the_readings_and_escapes_formulas() {
    let files = render_text_files(&create_page(vec![create_chart(
        "c",
        create_bar_plot(&["=cmd()", " +1+1", "-2", "a;=b"], "s"),
    )]));
    let expected = r#""series","category","'@gain","low","high"
"s","'=cmd()",-0.5,-1.0,0.25
"s","' +1+1",-0.5,-1.0,0.25
"s",-2,-0.5,-1.0,0.25
"s","a;=b",-0.5,-1.0,0.25
"#;
    assert_eq!(files["charts/c.csv"], expected);
}

#[test]
fn markup_and_control_characters_are_escaped_in_every_format() {
    let page = create_edge_case_page();
    let files = render_text_files(&page);
    for (path, text) in files.iter().filter(|(path, _)| path.ends_with(".svg") || path.ends_with(".html")) {
        assert!(!text.contains("<script") && !text.contains("<img") && !text.contains("href=\".."), "{path}");
        assert!(!path.ends_with(".svg") || !text.contains("NaN"), "{path}");
    }
    for (path, text) in &files {
        assert!(!text.contains(|character: char| character.is_control() && character != '\n'), "{path}");
    }
    assert!(!terminal(&page).contains('\u{1b}'));
    let summary = &files["summary.md"];
    assert!(summary.starts_with(r"## \<script\>alert(1)\</script\>"));
    assert!(summary.contains("- **\\[31m\\`@\u{200b}all\\` \\| \\*b\\* \\[a\\](b) \\# h**"), "{summary}");
    assert!(summary.ends_with("``  [31m`@all` | *b* [a](b) # h ``\n"), "{summary}");
}

#[test]
fn player_colour_is_the_same_in_every_chart() {
    let create_series = |name: &str| Series { name: name.into(), points: vec![(0.0, Reading::exact(1.0))] };
    let create_line_plot =
        |name: &str| Plot::Lines { x: Axis::default(), y: Axis::default(), series: vec![create_series(name)] };
    let plots = [
        ("line", create_line_plot("b")),
        ("bar", create_bar_plot(&["b"], "score")),
        ("series", create_bar_plot(&["x"], "b")),
        ("other", create_line_plot("c")),
    ];
    let charts = plots.map(|(id, plot)| create_chart(id, plot)).into();
    let files = render_text_files(&Page { players: vec!["a".into(), "b".into()], ..create_page(charts) });
    let has_second_colour =
        ["line", "bar", "series", "other"].map(|id| files[&format!("charts/{id}.svg")].contains("#E69F00"));
    assert_eq!(has_second_colour, [true, true, true, false]);
}

#[test]
fn wide_interval_is_clipped_instead_of_rescaling_the_bars() {
    let series = vec![("s".into(), vec![Some(Reading { value: 2.0, low: 1.0, high: 400.0 })])];
    let plot = Plot::Bars { categories: vec!["a".into()], value: Axis::default(), series };
    let svg = &render_text_files(&create_page(vec![create_chart("c", plot)]))["charts/c.svg"];
    assert!(svg.contains(">\n6\n</text>") && !svg.contains(">\n400\n</text>"), "{svg}");
}

#[test]
fn png_is_rendered_when_requested() {
    let files = draw(&create_page(vec![create_chart("c", create_bar_plot(&["a"], "s"))]), true).unwrap();
    let (_, file) = files.iter().find(|(path, _)| path == "charts/c.png").unwrap();
    let mut reader = png::Decoder::new(std::io::Cursor::new(file)).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    assert_eq!(reader.next_frame(&mut pixels).unwrap().width, 1600);
    assert!(pixels.iter().any(|&channel| channel < 64), "the text is drawn");
}

#[test]
fn reading_without_an_interval_has_null_ends_and_no_whisker_or_band() {
    let reading = Reading { value: 2.0, low: f64::NEG_INFINITY, high: f64::INFINITY };
    let create_labels = || ("title".to_owned(), vec!["a".to_owned()]);
    let series = vec![Series { name: "s".into(), points: vec![(1.0, reading)] }];
    let plots = [
        Plot::Lines { x: Axis::default(), y: Axis::default(), series },
        Plot::Bars {
            categories: create_labels().1,
            value: Axis::default(),
            series: vec![("s".into(), vec![Some(reading)])],
        },
        Plot::HeatMap {
            columns: create_labels(),
            rows: create_labels(),
            value: Axis::default(),
            cells: vec![vec![Some(reading)]],
        },
    ];
    for plot in plots {
        let page = create_page(vec![create_chart("c", plot)]);
        let json = serde_json::to_string(&page).unwrap();
        assert!(json.contains(r#""low":null,"high":null"#));
        assert_eq!(serde_json::from_str::<Page>(&json).unwrap(), page);
        let files = render_text_files(&page);
        let svg = &files["charts/c.svg"];
        assert!(svg.contains("no interval") && !svg.contains("95% interval") && !svg.contains("<polygon"), "{svg}");
        assert!(files["charts/c.csv"].ends_with(",2.0,\"\",\"\"\n"), "{}", files["charts/c.csv"]);
    }
}

#[test]
fn log_axis_spaces_equal_ratios_equally() {
    let series = vec![Series::exact("s", [(0.01, 1.0), (1.0, 2.0), (100.0, 3.0)])];
    let plot = Plot::Lines { x: Axis::new("x", Scale::Log), y: Axis::default(), series };
    let svg = &render_text_files(&create_page(vec![create_chart("c", plot)]))["charts/c.svg"];
    // The first circle is the legend's.
    let circles = svg.split("<circle cx=\"").skip(2);
    let centres: Vec<i32> = circles.map(|rest| rest.split('"').next().unwrap().parse().unwrap()).collect();
    assert_eq!(centres.len(), 3);
    assert!((centres[2] - centres[1]).abs_diff(centres[1] - centres[0]) <= 1, "{centres:?}");
    assert!(svg.contains(">\n0.01\n</text>") && svg.contains(">\n100\n</text>"), "{svg}");
}
