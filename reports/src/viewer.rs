//! Renders the replay viewer as one self-contained HTML page.

use crate::chart::PLAYER_COLOURS;
use askama::Template;
use serde_json::Value;

/// The replay format version that the viewer reads.
pub const REPLAY_FORMAT: u32 = 1;

/// The prefix that identifies a viewer page.
const PAGE_PREFIX: &str = "<!doctype html>\n<!-- A Tiltyard replay -->";

#[derive(Template)]
#[template(path = "viewer/page.html")]
struct ViewerTemplate {
    replay: String,
    colours: Vec<String>,
}

/// Renders a page that plays back the conquest match in `replay`, the content of a replay file.
pub fn render_viewer(replay: &Value) -> String {
    // In JSON, `<` occurs only inside strings. Escaping it stops the data from closing its `<script>` element.
    let replay = replay.to_string().replace('<', "\\u003c");
    ViewerTemplate { replay, colours: PLAYER_COLOURS.iter().map(|colour| format!("#{colour:06x}")).collect() }
        .to_string()
}

/// Whether `file` is a page that [`render_viewer`] rendered, and so may be overwritten.
pub fn is_viewer(file: &[u8]) -> bool {
    file.starts_with(PAGE_PREFIX.as_bytes())
}
