//! Checks the docs against the binary: commands run, links resolve, and tables match its output.

use crate::support::{TestDirectory, get_repository_root};
use expect_test::expect_file;
use std::{fs, path::PathBuf};
use tiltyard::{
    Host,
    list::{ListArgs, Topic},
};

fn read_pages() -> Vec<(PathBuf, String)> {
    let docs = fs::read_dir(get_repository_root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    pages
        .chain([get_repository_root().join("README.md")])
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

/// Extracts the arguments of each `tiltyard` command in `page`'s shell blocks, with the findings shown under it.
fn extract_commands(page: &str) -> Vec<(String, Vec<String>)> {
    let mut commands = Vec::<(String, Vec<String>)>::new();
    for block in page.split("```").skip(1).step_by(2).map(|block| block.replace("\\\n", " ")) {
        let prompt = match block.lines().next() {
            Some("sh") => "tiltyard ",
            Some("console") => "$ tiltyard ",
            _ => continue,
        };
        for line in block.lines() {
            if let Some(command) = line.strip_prefix(prompt) {
                commands.push((command.to_owned(), Vec::new()));
            } else if let Some((_, findings)) = commands.last_mut().filter(|_| line.starts_with('[')) {
                findings.push(line.to_owned());
            }
        }
    }
    commands
}

/// Findings are compared by wording alone, since their figures change with the bots.
fn strip_non_letters(text: &str) -> String {
    text.chars().filter(|letter| letter.is_alphabetic()).collect()
}

#[test]
#[ignore = "plays every example in full, which takes minutes"]
fn every_command_in_the_docs_runs_and_finds_what_is_shown() {
    let mut command_count = 0;
    for (_, page) in read_pages() {
        let directory = TestDirectory::new();
        for source_directory in ["examples", "experiments", "harness"] {
            for file in walkdir::WalkDir::new(get_repository_root().join(source_directory))
                .into_iter()
                .flatten()
                .filter(|entry| entry.path().is_file())
            {
                directory.write(
                    file.path().strip_prefix(get_repository_root()).unwrap().to_str().unwrap(),
                    fs::read(file.path()).unwrap(),
                );
            }
        }
        for (command, findings) in extract_commands(&page) {
            let printed = directory.run_text(&command);
            for finding in findings {
                assert!(
                    strip_non_letters(&printed).contains(&strip_non_letters(&finding)),
                    "`{command}` lacks {finding:?}:\n{printed}"
                );
            }
            command_count += 1;
        }
    }
    assert!(command_count > 20, "only {command_count} commands were found");
}

#[test]
fn every_link_in_the_docs_leads_to_a_file() {
    for (path, page) in read_pages() {
        for link in page.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next()) {
            assert!(link.starts_with("https://") || path.parent().unwrap().join(link).exists(), "{link} in {path:?}");
        }
    }
}

#[test]
fn every_ready_made_study_runs() {
    let studies = fs::read_dir(get_repository_root().join("experiments")).unwrap().map(|entry| entry.unwrap().path());
    for study in studies
        .filter(|path| path.extension().is_some_and(|extension| extension == "toml") && !path.ends_with("Cargo.toml"))
    {
        let summary =
            TestDirectory::new().run_json(&format!("run {} --matches 40", shell_words::quote(study.to_str().unwrap())));
        assert!(summary["matches"].as_u64() >= Some(40), "{study:?}");
    }
}

/// `UPDATE_EXPECT=1 cargo test --test cli docs` regenerates the expected files of this test and the next.
#[test]
fn the_schema_is_the_programs_own() {
    expect_file![get_repository_root().join("docs/experiment.schema.json")]
        .assert_eq(&TestDirectory::new().run_text("schema"));
}

#[test]
fn the_reference_is_made_from_the_declarations() {
    let mut page = "# Reference\n\nMade from the declarations, as `tiltyard list` is. Values are those of each game's first rule set.\n`SHOOTER.rapidfire.TARGET` is a parameter for every pair of fleet units, and is listed where it is not 1.\n".to_owned();
    for arena in ["conquest", "fleet", "waves"] {
        page += &format!("\n## {arena}\n");
        for topic in [Topic::Rules, Topic::Parameters, Topic::Players, Topic::Metrics, Topic::Bands] {
            let list = ListArgs { topic, arena: Some(arena.into()), rules: None, set: Vec::new() };
            let (header, rows) = list.collect_listing(&Host::default()).unwrap().to_cells();
            page += &format!("\n### {arena}: {}\n\n", format!("{topic:?}").to_lowercase());
            page += &format!("| {} |\n{}|\n", header.join(" | "), "|---".repeat(header.len()));
            // Every pair of units has a rapidfire parameter. Only those that differ from 1 are listed.
            let rows = rows.iter().filter(|row| !(row[0].contains(".rapidfire.") && row[1].starts_with("1 ")));
            page.extend(rows.map(|row| format!("| {} |\n", row.join(" | "))));
        }
    }
    expect_file![get_repository_root().join("docs/reference.md")].assert_eq(&page);
}
