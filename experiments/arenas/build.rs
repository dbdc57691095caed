//! Hashes everything that decides a built-in match, so that matches of two engine versions are never mixed.

use std::{env, error::Error, fs, path::Path};
use walkdir::WalkDir;
use xxhash_rust::xxh3::Xxh3;

const SOURCE_DIRECTORIES: [&str; 3] = ["../../harness/core/src", "../../bots/src", "src"];
/// The crates that draw the games' random numbers, or compute the functions that those draws go through.
const RANDOM_NUMBER_CRATES: [&str; 6] = ["fastrand", "libm", "rand", "rand_core", "rand_distr", "rand_pcg"];

fn main() -> Result<(), Box<dyn Error>> {
    let mut hasher = Xxh3::new();
    hash_sources(&mut hasher)?;
    hash_locked_versions(&mut hasher)?;
    println!("cargo::rustc-env=TILTYARD_ENGINE={:016x}", hasher.digest());
    Ok(())
}

fn hash_sources(hasher: &mut Xxh3) -> Result<(), Box<dyn Error>> {
    for directory in SOURCE_DIRECTORIES {
        println!("cargo::rerun-if-changed={directory}");
        for entry in WalkDir::new(directory).sort_by_file_name() {
            let entry = entry?;
            if entry.path().extension().is_some_and(|extension| extension == "rs" || extension == "csv") {
                // Line by line, so that a checkout with CRLF line endings has the same hash.
                fs::read_to_string(entry.path())?.lines().for_each(|line| hasher.update(line.as_bytes()));
            }
        }
    }
    Ok(())
}

/// Hashes the versions in Tiltyard's lock file, and in that of the workspace being built, which may be a user's own.
fn hash_locked_versions(hasher: &mut Xxh3) -> Result<(), Box<dyn Error>> {
    let mut versions = std::collections::BTreeSet::new();
    for variable in ["CARGO_MANIFEST_DIR", "OUT_DIR"] {
        let directory = env::var(variable)?;
        let mut candidates = Path::new(&directory).ancestors().map(|ancestor| ancestor.join("Cargo.lock"));
        let Some(lock_file) = candidates.find(|candidate| candidate.is_file()) else { continue };
        println!("cargo::rerun-if-changed={}", lock_file.display());
        let lock: toml::Table = fs::read_to_string(&lock_file)?.parse()?;
        for package in lock.get("package").and_then(toml::Value::as_array).into_iter().flatten() {
            if package["name"].as_str().is_some_and(|name| RANDOM_NUMBER_CRATES.contains(&name)) {
                versions.insert(format!("{} {}\n", package["name"], package["version"]));
            }
        }
    }
    versions.iter().for_each(|version| hasher.update(version.as_bytes()));
    Ok(())
}
