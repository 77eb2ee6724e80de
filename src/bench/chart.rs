//! Orders a second, for each configuration, as an SVG bar chart.

use plotters::{
    prelude::*,
    style::text_anchor::{HPos, Pos, VPos},
};

use super::{
    figures::Measure,
    plan::Workload,
    report::{Report, rounded},
};

const WIDTH: i32 = 760;
const LEFT: i32 = 120;
const TOP: i32 = 64;
const LONGEST_BAR: f64 = 560.0;
const BAR: i32 = 14;
const ROW: i32 = 2 * BAR + 12;
const SERIES: [(&str, Measure, RGBColor); 2] = [
    ("accepted", Measure::AcceptedPerSecond, RGBColor(245, 180, 120)),
    ("confirmed in MySQL", Measure::ConfirmedPerSecond, RGBColor(194, 65, 12)),
];

pub fn chart(report: &Report) -> anyhow::Result<String> {
    let rows: Vec<_> =
        report.results.iter().filter(|row| row.workload == Workload::Wins && !row.figures.is_empty()).collect();
    let rates = rows.iter().flat_map(|row| SERIES.iter().filter_map(|(_, measure, _)| row.figures.get(measure)));
    let scale = LONGEST_BAR / rates.map(|rate| rate.max).fold(1.0, f64::max);
    let font = |size, side| TextStyle::from(("sans-serif", size)).pos(Pos::new(side, VPos::Center));

    let mut svg = String::new();
    let area = SVGBackend::with_string(&mut svg, (WIDTH as u32, (TOP + ROW * rows.len() as i32) as u32));
    let area = area.into_drawing_area();
    area.fill(&WHITE)?;
    area.draw_text("Orders a second when everybody wins: median and range", &font(19, HPos::Left), (LEFT, 18))?;
    for (left, (name, _, colour)) in (LEFT..).step_by(100).zip(SERIES) {
        area.draw(&Rectangle::new([(left, 37), (left + 12, 49)], colour.filled()))?;
        area.draw_text(name, &font(15, HPos::Left), (left + 18, 43))?;
    }
    for (top, row) in (TOP..).step_by(ROW as usize).zip(rows) {
        area.draw_text(&row.configuration.to_string(), &font(17, HPos::Right), (LEFT - 10, top + BAR))?;
        for (top, (_, measure, colour)) in (top..).step_by(BAR as usize).zip(SERIES) {
            let Some(rate) = row.figures.get(&measure) else { continue };
            let ([median, min, max], middle) =
                ([rate.median, rate.min, rate.max].map(|it| LEFT + (it * scale) as i32), top + BAR / 2);
            area.draw(&Rectangle::new([(LEFT, top), (median, top + BAR - 1)], colour.filled()))?;
            area.draw(&PathElement::new([(min, middle), (max, middle)], BLACK))?;
            area.draw_text(&rounded(rate.median), &font(14, HPos::Left), (max + 6, middle))?;
        }
    }
    area.present()?;
    drop(area);
    Ok(svg)
}
