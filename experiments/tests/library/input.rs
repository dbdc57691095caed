//! Parsing of experiment files and player specifications.

use tiltyard::core::{Control, Player, Value};
use tiltyard::input::Document;
use tiltyard::{Experiment, Result};

/// Parses an experiment file and serializes it as TOML.
fn normalize_experiment(text: &str) -> Result<String> {
    Experiment::from_document(&Document::parse("study.toml", text.to_owned())?)?.to_toml()
}

#[test]
fn experiment_parsing_is_independent_of_letter_case_and_format() {
    let expected =
        normalize_experiment("study = 'sweep'\nvary = ['days=7,14']\ntime_limit = 2\n[set]\n'cruiser.attack' = 1")
            .unwrap();
    for text in [
        "Study = 'Sweep'\r\nVARY = 'days=7,14'\r\ntime-limit = 2\r\n[Set]\r\ncruiser.attack = 1",
        r#"{"study": "sweep", "vary": ["days=7,14"], "timeLimit": 2, "set": {"cruiser": {"attack": 1}}}"#,
        &expected,
    ] {
        assert_eq!(normalize_experiment(text).as_ref(), Ok(&expected));
    }
}

#[test]
fn experiment_errors_name_the_cause_and_the_line() {
    let deeply_nested = format!("study = 'sweep'\nset = {}{}", "[".repeat(100_000), "]".repeat(100_000));
    for (text, cause) in [
        ("study = 'sweep'\nmatchs = 5", "study.toml, line 2: unknown key `matchs`. Did you mean `matches`?"),
        ("study = 'sweeep'", "Did you mean `sweep`?"),
        ("matches = 5", "no study is named"),
        ("study = 'sweep'\n\nmatches = -5", "line 3: `matches`"),
        ("study = 'sweep'\nseed = 1\nSeed = 2", "duplicate field `seed`"),
        ("study = 'sweep'\n[set]\ndays = nan", "`days` must be one finite number"),
        (&deeply_nested, "recurs"),
    ] {
        let error = normalize_experiment(text).unwrap_err().to_string();
        assert!(error.contains(cause), "{cause}: {}", &error[..error.len().min(300)]);
        assert!(error.len() < 1000);
    }
}

#[test]
fn player_labels_are_unique_and_derived_from_the_bot_or_command() {
    let mut players = ["a", "a-2", "a", "=x=b:k=1", "cmd:python3 -u bots/mine.py --depth=2", "cmd:./engine -q"]
        .map(|text| text.parse::<Player>().unwrap());
    Player::deduplicate_labels(&mut players);
    assert_eq!(players.each_ref().map(|player| &player.label), ["a", "a-2", "a-3", "=x", "mine", "engine"]);
    assert_eq!(players[3].control, Player::bot("b").with("k", Value::Whole(1)).control);
    assert_eq!(players[4].control, Control::Program("python3 -u bots/mine.py --depth=2".into()));
    assert!(players.iter().all(|player| player.to_string().parse().as_ref() == Ok(player)));
}
