//! Readers of users' files: malformed, oversized and unusually saved input.

use crate::support::TestDirectory;
use serde_json::json;

const FIGHT_HEADER: &str = "num_attack,num_defense,attack,defense,size_factor6,attacker_loss,defender_loss";
const FIGHT_ROW: &str = "1000,800,8000,4000,500000,360,800";
const TABLE_COMMANDS: [&str; 2] = ["verify", "battle conquest --batch"];

/// Runs a command with `input` on a pipe to its standard input.
#[cfg(unix)]
fn run_with_input(directory: &TestDirectory, line: &str, input: &str) -> std::process::Output {
    use std::{io::Write, process::Stdio};
    let mut command = directory.build_command(line);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    child.wait_with_output().unwrap()
}

#[test]
fn an_unclosed_quote_is_an_input_error_that_names_its_line() {
    let directory = TestDirectory::new();
    for last_note in ["plain", "\"quoted\"", "5\""] {
        let text = format!("{FIGHT_HEADER},note\n{FIGHT_ROW},\"open\n1,1,1,1,0,9,9,wrong\n{FIGHT_ROW},{last_note}\n");
        directory.write("fights.csv", text);
        for command in TABLE_COMMANDS {
            directory.assert_error(2, &format!("{command} fights.csv"), "line 2: unclosed quote");
        }
    }
}

#[test]
fn a_multiline_note_is_accepted_and_its_column_is_listed_as_ignored() {
    let directory = TestDirectory::new();
    directory.write("fights.csv", format!("{FIGHT_HEADER},Note\n{FIGHT_ROW},\"round 1,\nround 2\"\n{FIGHT_ROW},\n"));
    assert_eq!(directory.run_text("verify fights.csv"), "2 of 2 fights match.\nIgnored columns: Note.\n");
}

#[test]
fn a_misspelt_optional_column_is_an_input_error() {
    let directory = TestDirectory::new();
    for (file, column, misspelling) in
        [("planets.csv", "exists", "exist"), ("planets_by_version.csv", "version", "ver")]
    {
        directory.copy(&format!("experiments/recorded/{file}"));
        directory.write(file, directory.read(file).replacen(column, misspelling, 1));
        directory.assert_error(2, &format!("verify {file}"), &format!("Did you mean `{column}`"));
    }
    directory.write("fights.csv", "num_attack,num_defense,attack,defense,sizeFactor\n1000,800,8000,4000,0.2");
    directory.assert_error(2, "battle conquest --batch fights.csv --size-factor 0.5", "unknown column `sizeFactor`");
}

#[test]
fn a_grouped_count_has_the_same_value_in_a_table_and_in_an_argument() {
    let directory = TestDirectory::new();
    let read_attackers = |rows: &str| {
        directory.write("fights.csv", format!("num_attack;num_defense;attack;defense\n{rows}"));
        directory.run_json("battle conquest --batch fights.csv --size-factor 0.5")[0]["attackers"].clone()
    };
    assert_eq!(read_attackers("24.000;800;8000;4000"), 24_000);
    assert_eq!(read_attackers("24.000;800;8000;4000\n1000.000;800;8000;4000"), 24);
    let report = directory.run_json("battle conquest --attackers 24.000 --defenders 5k --attack 8000 --defense 4000");
    assert_eq!([&report["attackers"], &report["defenders"]], [24_000, 5000]);
}

#[test]
fn a_long_batch_is_streamed_and_a_late_invalid_row_names_its_line() {
    let directory = TestDirectory::new();
    let table = format!("{FIGHT_HEADER}\n{}", format!("{FIGHT_ROW}\n").repeat(20_000));
    directory.write("fights.csv", &table);
    assert_eq!(directory.run_text("battle conquest --batch fights.csv"), table);
    let expected_row = json!({
        "attackers": 1000, "defenders": 800, "attack": 8000, "defense": 4000, "size_factor": 0.5,
        "attacker_loss": 360, "defender_loss": 800,
    });
    assert_eq!(directory.run_json("battle conquest --batch fights.csv"), json!(vec![expected_row; 20_000]));

    directory.write("fights.csv", format!("{table}1000,many,8000,4000,500000,0,0\n"));
    for format_flag in ["", "--json"] {
        let output = directory.assert_exit_status(2, &format!("battle conquest --batch fights.csv {format_flag}"));
        assert!(String::from_utf8(output.stderr).unwrap().contains("line 20002: `num_defense`"));
        assert!(!output.stdout.is_empty(), "earlier rows are written before the file is read to its end");
    }
}

#[test]
fn an_oversized_document_is_rejected_before_it_is_parsed() {
    let directory = TestDirectory::new();
    directory.write("large.toml", format!("zeros = [{}]", "0,".repeat(600_000)));
    for command in ["run", "map --rules", "battle fleet"] {
        directory.assert_error(2, &format!("{command} large.toml"), "exceeds the limit of 1 MB");
    }
}

#[cfg(unix)]
#[test]
fn a_pipe_gives_the_same_result_as_a_file() {
    let directory = TestDirectory::new();
    let fights = format!("{FIGHT_HEADER}\n{FIGHT_ROW}\n");
    let units = "name,kind,metal,crystal,hull,shield,attack\nwasp,ship,30,10,4,1,5\n";
    for (command, input) in [
        ("verify", fights.as_str()),
        ("battle conquest --batch", &fights),
        ("list parameters --rules", "extends = 'live'\nsize_factor = 0.7"),
        ("battle fleet --attacker '30 wasp' --defender '2 wasp' --runs 5 --units", units),
    ] {
        directory.write("input.txt", input);
        let output = run_with_input(&directory, &format!("{command} /dev/stdin"), input);
        assert!(output.status.success(), "{command}: {}", String::from_utf8_lossy(&output.stderr));
        assert_eq!(String::from_utf8(output.stdout).unwrap(), directory.run_text(&format!("{command} input.txt")));
    }
}

#[test]
fn a_key_that_is_set_twice_is_an_input_error() {
    let directory = TestDirectory::new();
    for (command, text, expected) in [
        ("map --rules", r#"{"size_factor": 0.2, "size_factor": 0.7}"#, "duplicate key `size_factor`"),
        ("map --rules", "extends = 'live'\nExtends = 'alpha1'", "`extends` is set twice"),
        ("verify", "\n{\"steps\": [], \"steps\": []}", "line 2, column 21: invalid JSON: duplicate key `steps`"),
    ] {
        directory.write("input.txt", text);
        directory.assert_error(2, &format!("{command} input.txt"), expected);
    }
}

#[test]
fn a_game_whose_integers_are_written_as_floats_is_verified() {
    fn convert_to_floats(value: &mut serde_json::Value) {
        match value {
            serde_json::Value::Array(items) => items.iter_mut().for_each(convert_to_floats),
            serde_json::Value::Object(fields) => fields.values_mut().for_each(convert_to_floats),
            serde_json::Value::Number(number) => *value = json!(number.as_f64()),
            _ => {}
        }
    }
    let directory = TestDirectory::new();
    directory.copy("experiments/recorded/traces_live.jsonl");
    let mut game = serde_json::from_str(directory.read("traces_live.jsonl").lines().next().unwrap()).unwrap();
    convert_to_floats(&mut game);
    directory.write("game.jsonl", game.to_string());
    assert!(directory.run_text("verify game.jsonl").starts_with("1 of 1 games match"));
}
