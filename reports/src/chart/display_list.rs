//! A chart as a list of drawing primitives, which plotters renders as SVG or PNG.

use super::{
    palette::{MarkerShape, SeriesStyle, TEXT_COLOUR},
    text_style::{TITLE_STYLE, TextStyle},
};
use crate::{DrawError, text::sanitize_text};
use plotters::{
    coord::Shift,
    element::DashedPathElement,
    prelude::*,
    style::text_anchor::{HPos, Pos, VPos},
};

/// An (x, y) position in CSS pixels, from the top left.
pub type Point = (f64, f64);

#[derive(Clone)]
enum Primitive {
    Rectangle([Point; 2], RGBAColor),
    Polygon(Vec<Point>, RGBAColor),
    Circle(Point, f64, RGBColor),
    Line { points: Vec<Point>, colour: RGBColor, width: f64, dash: Option<f64> },
    Text { text: String, anchor: Point, text_style: TextStyle, align: HPos, rotation: FontTransform },
}

/// The primitives of one chart, in painting order.
#[derive(Clone)]
pub struct DisplayList {
    pub width: f64,
    /// The y coordinate at which the next part is appended.
    pub height: f64,
    /// The y coordinate of the top edge, which is negative if there is a title.
    top: f64,
    margin: f64,
    primitives: Vec<Primitive>,
}

impl DisplayList {
    pub(super) fn new(width: f64) -> Self {
        Self { width, height: 0.0, top: 0.0, margin: 2.0, primitives: Vec::new() }
    }

    /// Returns a copy with `title` above it and a margin, for a standalone image file.
    pub fn with_title(&self, title: &str) -> Self {
        let lines = TITLE_STYLE.wrap_text(title, self.width, 3);
        let top = -10.0 - lines.len() as f64 * TITLE_STYLE.get_line_height();
        let mut titled = Self { top, height: top, margin: 20.0, ..self.clone() };
        titled.append_lines(lines, TITLE_STYLE, 0.0, HPos::Left);
        Self { height: self.height, ..titled }
    }

    pub(super) fn draw_rectangle(&mut self, from: Point, to: Point, colour: impl Color) {
        let corners = [(from.0.min(to.0), from.1.min(to.1)), (from.0.max(to.0), from.1.max(to.1))];
        self.primitives.push(Primitive::Rectangle(corners, colour.to_rgba()));
    }

    pub(super) fn draw_polygon(&mut self, outline: impl IntoIterator<Item = Point>, colour: impl Color) {
        self.primitives.push(Primitive::Polygon(outline.into_iter().collect(), colour.to_rgba()));
    }

    pub(super) fn draw_line(&mut self, points: impl Into<Vec<Point>>, colour: RGBColor, width: f64, dash: Option<f64>) {
        self.primitives.push(Primitive::Line { points: points.into(), colour, width, dash });
    }

    pub(super) fn draw_circle(&mut self, centre: Point, radius: f64, colour: RGBColor) {
        self.primitives.push(Primitive::Circle(centre, radius, colour));
    }

    pub(super) fn draw_marker(&mut self, (x, y): Point, style: SeriesStyle) {
        match style.shape {
            MarkerShape::Circle => self.draw_circle((x, y), 3.5, style.colour),
            MarkerShape::Square => self.draw_rectangle((x - 3.0, y - 3.0), (x + 3.0, y + 3.0), style.colour),
            MarkerShape::Triangle => {
                self.draw_polygon([(x, y - 4.5), (x + 4.5, y + 3.5), (x - 4.5, y + 3.5)], style.colour)
            }
            MarkerShape::Diamond => {
                self.draw_polygon([(x, y - 4.5), (x + 4.5, y), (x, y + 4.5), (x - 4.5, y)], style.colour)
            }
        }
    }

    /// Draws the marker of a `Reading` that has no interval.
    pub(super) fn draw_hollow_marker(&mut self, centre: Point, colour: RGBColor) {
        self.draw_circle(centre, 4.0, colour);
        self.draw_circle(centre, 2.5, WHITE);
    }

    /// Draws an interval. Each end is (x, whether the interval ends there); a clipped end is drawn as an arrow.
    pub(super) fn draw_whisker(&mut self, ends: [(f64, bool); 2], y: f64) {
        self.draw_line(ends.map(|(x, _)| (x, y)), TEXT_COLOUR, 1.25, None);
        for ((x, is_closed), inward_offset) in ends.into_iter().zip([5.0, -5.0]) {
            let cap_x = if is_closed { x } else { x + inward_offset };
            self.draw_line([(cap_x, y - 3.5), (x, y), (cap_x, y + 3.5)], TEXT_COLOUR, 1.25, None);
        }
    }

    /// Draws one line of text, vertically centred on `anchor`.
    pub(super) fn draw_text(&mut self, text: &str, anchor: Point, text_style: TextStyle, align: HPos) {
        self.primitives.push(Primitive::Text {
            text: sanitize_text(text),
            anchor,
            text_style,
            align,
            rotation: FontTransform::None,
        });
    }

    /// Draws one line of text that reads upwards and ends at `anchor`.
    pub(super) fn draw_vertical_text(&mut self, text: &str, anchor: Point, text_style: TextStyle) {
        let align = HPos::Right;
        let rotation = FontTransform::Rotate270;
        self.primitives.push(Primitive::Text { text: sanitize_text(text), anchor, text_style, align, rotation });
    }

    /// Appends wrapped text, left-aligned at `left`.
    pub(super) fn draw_paragraph(&mut self, text: &str, text_style: TextStyle, left: f64) {
        self.append_lines(text_style.wrap_text(text, self.width - left, 3), text_style, left, HPos::Left);
    }

    /// Appends wrapped text, centred between `left` and `right`.
    pub(super) fn draw_centred_paragraph(&mut self, text: &str, text_style: TextStyle, left: f64, right: f64) {
        let middle = f64::midpoint(left, right);
        self.append_lines(
            text_style.wrap_text(text, 2.0 * middle.min(self.width - middle), 3),
            text_style,
            middle,
            HPos::Center,
        );
    }

    fn append_lines(&mut self, lines: Vec<String>, text_style: TextStyle, x: f64, align: HPos) {
        for line in lines.iter().filter(|line| !line.is_empty()) {
            self.draw_text(line, (x, self.height + text_style.get_line_height() / 2.0), text_style, align);
            self.height += text_style.get_line_height();
        }
    }

    pub fn render_svg(&self) -> Result<String, DrawError> {
        // Plotters rounds coordinates to integers, so draw at a larger scale and display at the nominal size.
        const SCALE_FACTOR: u32 = 4;
        let mut svg = String::new();
        self.render_primitives(
            SVGBackend::with_string(&mut svg, self.compute_pixel_size(SCALE_FACTOR)).into_drawing_area(),
            SCALE_FACTOR,
            0.0,
        )
        .map_err(DrawError::new)?;
        let format_size_attributes = |(width, height)| format!(r#"width="{width}" height="{height}""#);
        Ok(svg.replacen(
            &format_size_attributes(self.compute_pixel_size(SCALE_FACTOR)),
            &format_size_attributes(self.compute_pixel_size(1)),
            1,
        ))
    }

    pub fn render_png(&self) -> Result<Vec<u8>, DrawError> {
        const SCALE_FACTOR: u32 = 2;
        // Plotters draws bitmap text higher than SVG text by this fraction of the font size.
        const TEXT_OFFSET: f64 = 0.17;
        let (width, height) = self.compute_pixel_size(SCALE_FACTOR);
        let mut pixels = vec![0; width as usize * height as usize * 3];
        self.render_primitives(
            BitMapBackend::with_buffer(&mut pixels, (width, height)).into_drawing_area(),
            SCALE_FACTOR,
            TEXT_OFFSET,
        )
        .map_err(DrawError::new)?;
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, width, height);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header().map_err(DrawError::new)?;
        writer.write_image_data(&pixels).and_then(|()| writer.finish()).map_err(DrawError::new)?;
        Ok(file)
    }

    fn compute_pixel_size(&self, scale_factor: u32) -> (u32, u32) {
        let to_pixels = |length: f64| (length + 2.0 * self.margin).ceil() as u32 * scale_factor;
        (to_pixels(self.width), to_pixels(self.height - self.top))
    }

    fn render_primitives<Backend: DrawingBackend>(
        &self,
        drawing_area: DrawingArea<Backend, Shift>,
        scale_factor: u32,
        text_offset: f64,
    ) -> Result<(), DrawingAreaErrorKind<Backend::ErrorType>> {
        drawing_area.fill(&WHITE)?;
        let scale_factor = f64::from(scale_factor);
        let to_pixels = |length: f64| (length * scale_factor).round() as i32;
        let project_point = |(x, y): Point| (to_pixels(x + self.margin), to_pixels(y - self.top + self.margin));
        let project_path = |points: &[Point]| points.iter().copied().map(project_point).collect::<Vec<_>>();
        for primitive in &self.primitives {
            match primitive {
                Primitive::Rectangle(corners, colour) => {
                    drawing_area.draw(&Rectangle::new(corners.map(project_point), colour.filled()))
                }
                Primitive::Polygon(outline, colour) => {
                    drawing_area.draw(&Polygon::new(project_path(outline), colour.filled()))
                }
                Primitive::Circle(centre, radius, colour) => {
                    drawing_area.draw(&Circle::new(project_point(*centre), to_pixels(*radius), colour.filled()))
                }
                Primitive::Line { points, colour, width, dash } => {
                    let style = colour.stroke_width(to_pixels(*width) as u32);
                    match *dash {
                        None => drawing_area.draw(&PathElement::new(project_path(points), style)),
                        Some(dash) => drawing_area.draw(&DashedPathElement::new(
                            project_path(points),
                            to_pixels(dash),
                            to_pixels(3.0),
                            style,
                        )),
                    }
                }
                Primitive::Text { text, anchor, text_style, align, rotation } => {
                    let style =
                        text_style.create_font(scale_factor).transform(rotation.clone()).color(&text_style.colour);
                    let (x, y) = project_point(*anchor);
                    let (right, down) = rotation.transform(0, to_pixels(text_offset * text_style.size));
                    drawing_area.draw_text(text, &style.pos(Pos::new(*align, VPos::Center)), (x + right, y + down))
                }
            }?;
        }
        drawing_area.present()
    }
}
