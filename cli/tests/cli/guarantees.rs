//! Invariants of every command: results are reproducible, text is escaped, and invalid input is rejected.

use crate::own_game::{TOY, create_toy_directory};
use crate::support::{TestDirectory, get_repository_root};
use expect_test::expect_file;
use std::{fs, process::Stdio};

/// A changed digest means that match results changed, through this code or a dependency's RNG.
#[test]
fn each_games_digest_is_pinned_and_is_the_same_on_any_threads() {
    let directory = TestDirectory::new();
    let mut pinned = String::new();
    for command in [
        "tournament random nearest rusher lookahead:budget=50 --matches 24",
        "tournament loyalist opportunist turtle raider --free-for-all --rules live --matches 8",
        "tournament --arena fleet --matches 60",
        "sweep attackers=90,110 --arena waves --matches 200",
    ] {
        let compute_digest =
            |options: &str| directory.run_json(&format!("{command} {options}"))["digest"].as_str().unwrap().to_owned();
        let one = compute_digest("--threads 1");
        assert_eq!(
            [compute_digest("--threads 2"), compute_digest("--threads 7")],
            [one.clone(), one.clone()],
            "{command}"
        );
        assert_ne!(compute_digest("--seed 2"), one, "{command}");
        pinned += &format!("{one}  {command}\n");
    }
    expect_file![get_repository_root().join("cli/tests/cli/fixtures/digests.txt")].assert_eq(&pinned);
}

#[test]
fn names_with_markup_stay_text_in_every_file_and_in_the_printed_command() {
    let directory = create_toy_directory();
    let players = r#"--player '<script>x</script>=a' --player '=cmd()=bb' --player '../x=ccc' --player '$(touch y)=d'"#;
    let summary = directory.run_json(&format!(
        "sweep x=0,1 --set 'metric=../../<b>=z' --seats 2 --matches 48 --out a/run {players} {TOY}"
    ));
    let files: Vec<_> =
        walkdir::WalkDir::new(directory.path("")).into_iter().flatten().filter(|file| file.path().is_file()).collect();
    assert!(files.iter().all(|file| file.path().starts_with(directory.path("a/run")) || file.file_name() == "toy.py"));
    for file in files {
        let text = String::from_utf8_lossy(&fs::read(file.path()).unwrap()).into_owned();
        match file.path().extension().and_then(|extension| extension.to_str()) {
            Some("html" | "svg") => assert!(!text.contains("<script>x") && !text.contains("/<b>"), "{file:?}"),
            Some("csv") => {
                assert!(!text.split([',', '\n']).any(|cell| cell.trim_matches('"').starts_with('=')), "{file:?}")
            }
            _ => {}
        }
    }
    let page: serde_json::Value = serde_json::from_str(&directory.read("a/run/report.json")).unwrap();
    let printed = page["command"].as_str().unwrap();
    assert!(printed.contains("'$(touch y)=d'"), "{printed}");
    assert_eq!(directory.run_json(printed.strip_prefix("tiltyard ").unwrap())["digest"], summary["digest"]);
}

#[test]
fn closed_stdout_is_not_an_error_and_a_run_without_a_terminal_draws_no_bar() {
    let directory = TestDirectory::new();
    let mut command = directory.build_command("tournament idle nearest --matches 200");
    let mut run = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(run.stdout.take());
    let output = run.wait_with_output().unwrap();
    assert!(output.status.success());
    assert!(!output.stderr.contains(&b'\r') && !output.stderr.contains(&0x1b));
}

#[test]
fn bad_input_is_refused_with_its_cause_before_any_directory_is_created() {
    let directory = TestDirectory::new();
    directory.write("empty.toml", "");
    for (command, cause) in [
        ("tournament rushr idle", "Did you mean `rusher`?"),
        ("sweep size_facter=0,1", "Did you mean `size_factor`?"),
        ("sweep size_factor=0..2", "from 0 to 1"),
        ("sweep size_factor=0..1:200 attack_spread=0..2:200", "limit of 10000 points"),
        ("sweep days=7,14 --target draw=0.1", "Did you mean `draws`?"),
        ("balance --rules lvie", "Did you mean `live`?"),
        ("balance --rules empty.toml", "sets nothing"),
        ("balance --arena flete", "Did you mean `fleet`?"),
        ("balance --band draw=0..1", "Did you mean `draws`?"),
        ("balance --set planets=1000000", "`planets` must be"),
        ("balance --matches 0", "--matches must be"),
        ("balance --threads 0", "--threads must be"),
        ("duel rusher turtle --shard 0/2", "cannot be sharded"),
    ] {
        directory.assert_error(2, command, cause);
    }
    assert!(!directory.path("runs").exists());
}

#[test]
fn unreadable_unit_file_gives_its_own_error_in_every_study() {
    let directory = TestDirectory::new();
    directory.write("bad.csv", "name,hull\nprobe,1\n");
    let studies = [
        "tournament",
        "duel",
        "match",
        "balance",
        "exploit",
        "sweep budget=1000,2000",
        "compare budget=1000",
        "sensitivity budget=1000..2000",
        "tune budget=1000..2000 --target draws=0.1",
    ];
    for study in studies {
        for file in ["absent.csv", "bad.csv"] {
            directory.assert_error(2, &format!("{study} --arena fleet --set units={file}"), file);
        }
    }
}
