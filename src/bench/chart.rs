//! The report as SVG bar charts. A bar is a median, and its line the range of the rounds.

use plotters::{
    coord::Shift,
    prelude::*,
    style::text_anchor::{HPos, Pos, VPos},
};

use super::{
    figures::{Measure, Spread},
    plan::Workload,
    report::{Report, Row, rounded},
};

const WIDTH: i32 = 760;
const LEFT: i32 = 120;
const TOP: i32 = 64;
const BAR: i32 = 14;
const LIGHT: RGBColor = RGBColor(245, 180, 120);
const DARK: RGBColor = RGBColor(194, 65, 12);

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

fn font(size: i32, side: HPos) -> TextStyle<'static> {
    TextStyle::from(("sans-serif", size)).pos(Pos::new(side, VPos::Center))
}

fn draw(title: &str, height: i32, body: impl FnOnce(&Area) -> anyhow::Result<()>) -> anyhow::Result<String> {
    let mut svg = String::new();
    let area = SVGBackend::with_string(&mut svg, (WIDTH as u32, (TOP + height) as u32)).into_drawing_area();
    area.fill(&WHITE)?;
    area.draw_text(&format!("{title}: median and range"), &font(19, HPos::Left), (LEFT, 18))?;
    body(&area)?;
    area.present()?;
    drop(area);
    Ok(svg)
}

/// Pixels for a unit, so that the longest of these bars has `length`.
fn scale(rows: &[&Row], measures: &[Measure], length: f64) -> f64 {
    let spreads = rows.iter().flat_map(|row| measures.iter().filter_map(|measure| row.figures.get(measure)));
    length / spreads.map(|spread| spread.max).fold(1.0, f64::max)
}

fn bar(
    area: &Area,
    (left, top): (i32, i32),
    spread: Option<&Spread>,
    scale: f64,
    colour: RGBColor,
) -> anyhow::Result<()> {
    let Some(spread) = spread else { return Ok(()) };
    let ([median, min, max], middle) =
        ([spread.median, spread.min, spread.max].map(|it| left + (it * scale) as i32), top + BAR / 2);
    area.draw(&Rectangle::new([(left, top), (median, top + BAR - 1)], colour.filled()))?;
    area.draw(&PathElement::new([(min, middle), (max, middle)], BLACK))?;
    Ok(area.draw_text(&rounded(spread.median), &font(14, HPos::Left), (max + 6, middle))?)
}

fn rows(report: &Report, is_wanted: fn(Workload) -> bool) -> Vec<&Row> {
    report.results.iter().filter(|row| is_wanted(row.workload) && !row.figures.is_empty()).collect()
}

/// Orders a second, for each configuration.
pub fn chart(report: &Report) -> anyhow::Result<String> {
    const ROW: i32 = 2 * BAR + 12;
    let series =
        [("accepted", Measure::AcceptedPerSecond, LIGHT), ("confirmed in MySQL", Measure::ConfirmedPerSecond, DARK)];
    let rows = rows(report, |workload| workload == Workload::Wins);
    let scale = scale(&rows, &series.map(|(_, measure, _)| measure), 560.0);
    draw("Orders a second when everybody wins", ROW * rows.len() as i32, |area| {
        for (left, (name, _, colour)) in (LEFT..).step_by(100).zip(series) {
            area.draw(&Rectangle::new([(left, 37), (left + 12, 49)], colour.filled()))?;
            area.draw_text(name, &font(15, HPos::Left), (left + 18, 43))?;
        }
        for (top, row) in (TOP..).step_by(ROW as usize).zip(&rows) {
            area.draw_text(&row.configuration.to_string(), &font(17, HPos::Right), (LEFT - 10, top + BAR))?;
            for (top, (_, measure, colour)) in (top..).step_by(BAR as usize).zip(series) {
                bar(area, (LEFT, top), row.figures.get(&measure), scale, colour)?;
            }
        }
        Ok(())
    })
}

/// A column for each measure, with one scale for all storms.
pub fn storm_chart(report: &Report) -> anyhow::Result<String> {
    const ROW: i32 = BAR + 6;
    let columns = [
        ("queries to MySQL", Measure::MysqlQueries),
        ("p99, ms", Measure::AnswerP99Ms),
        ("stale answers", Measure::StaleAnswers),
    ];
    let rows = rows(report, Workload::is_storm);
    let storms = Vec::from_iter(rows.chunk_by(|one, next| one.workload == next.workload));
    let columns = || (LEFT..).step_by(212).zip(columns);
    draw("Cache storms", ROW * (rows.len() + 2 * storms.len()) as i32 - ROW, |area| {
        columns().try_for_each(|(left, (name, _))| area.draw_text(name, &font(17, HPos::Left), (left, 48)))?;
        let mut top = TOP - ROW / 2;
        for storm in storms {
            area.draw_text(&storm[0].workload.to_string(), &font(19, HPos::Left), (10, top + BAR / 2))?;
            for row in storm {
                top += ROW;
                area.draw_text(&row.configuration.to_string(), &font(15, HPos::Right), (LEFT - 10, top + BAR / 2))?;
                for (left, (_, measure)) in columns() {
                    bar(area, (left, top), row.figures.get(&measure), scale(&rows, &[measure], 150.0), LIGHT)?;
                }
            }
            top += 2 * ROW;
        }
        Ok(())
    })
}
