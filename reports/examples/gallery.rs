//! Renders the test pages, for visual inspection after a chart changes: `cargo run --example gallery -- DIR`.

#[path = "../tests/reports/pages.rs"]
mod pages;

use std::{error::Error, fs, path::PathBuf};

fn main() -> Result<(), Box<dyn Error>> {
    let output_directory = PathBuf::from(std::env::args_os().nth(1).ok_or("missing argument: the output directory")?);
    for (name, page, with_png) in
        [("typical", pages::create_typical_page(), true), ("edge-cases", pages::create_edge_case_page(), false)]
    {
        fs::create_dir_all(output_directory.join(name).join("charts"))?;
        for (path, content) in tiltyard_reports::draw(&page, with_png)? {
            fs::write(output_directory.join(name).join(path), content)?;
        }
    }
    Ok(())
}
