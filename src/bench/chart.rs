//! The report as SVG bar charts. A bar is a median, and its line the range of the rounds.
//!
//! A chart is bands, one below the other. A band has a row for each configuration, and some panels side by side.

use plotters::{
    coord::Shift,
    prelude::*,
    style::text_anchor::{HPos, Pos, VPos},
};

use super::{
    faults::Fault,
    figures::{Measure, Spread, rounded},
    report::{Report, Row},
    workload::{Case, Workload},
};

const WIDTH: i32 = 860;
/// The room for the configurations' names.
const LEFT: i32 = 125;
/// The room for a band's title and its panels' headings.
const HEAD: i32 = 62;
const BAR: i32 = 14;
const ROW: i32 = BAR + 7;
/// The room for the number at a bar's end.
const NUMBER: i32 = 72;
const ORANGE: RGBColor = RGBColor(240, 150, 90);

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

/// Each is shown with the flag that saves it, for the error when it would be empty.
#[derive(Clone, Copy, PartialEq, strum::Display, strum::EnumIter)]
pub enum Chart {
    #[strum(to_string = "--queue-chart draws `batches`, `waits` and `faults`")]
    Queues,
    #[strum(to_string = "the report draws `batches`, `load`, `workers` and `backlog`")]
    WhereQueuesPart,
    #[strum(to_string = "--chart draws the workload `wins`")]
    Wins,
    #[strum(to_string = "--storm-chart draws `absent`, `hot` and `avalanche`")]
    Storms,
}

struct Panel {
    heading: String,
    workload: Workload,
    case: Option<Case>,
    measure: Measure,
}

fn panel(heading: &str, workload: Workload, case: Option<Case>, measure: Measure) -> Panel {
    Panel { heading: heading.into(), workload, case, measure }
}

impl Chart {
    pub(super) fn draws(self, workload: Workload) -> bool {
        match self {
            Self::Queues => matches!(workload, Workload::Batches | Workload::Waits | Workload::Faults),
            Self::WhereQueuesPart => {
                matches!(workload, Workload::Batches | Workload::Load | Workload::Workers | Workload::Backlog)
            }
            Self::Wins => workload == Workload::Wins,
            Self::Storms => workload.is_storm(),
        }
    }

    fn bands(self, rows: &[&Row]) -> Vec<(&'static str, Vec<Panel>)> {
        use {Measure::*, Workload::*};
        let fault = |heading, fault, measure| panel(heading, Faults, Some(Case::Fault(fault)), measure);
        // A single case would only repeat the chart of the queues.
        let by_case = |workload, measure| {
            let cases = rows
                .chunk_by(|one, next| one.case == next.case)
                .map(|rows| rows[0])
                .filter(|row| row.workload == workload);
            let panels = Vec::from_iter(
                cases.filter_map(|row| Some(panel(&row.case?.to_string(), workload, row.case, measure))),
            );
            if panels.len() > 1 { panels } else { Vec::new() }
        };
        let storm = |workload| {
            let columns =
                [("queries to MySQL", MysqlQueries), ("p99, ms", AnswerP99Ms), ("stale answers", StaleAnswers)];
            columns.map(|(heading, measure)| panel(heading, workload, None, measure)).into()
        };
        match self {
            Self::Queues => vec![
                (
                    "Orders a second (more is better)",
                    vec![
                        panel("alone, one order in a message", Batches, Some(Case::Batch(1)), DeliveredPerSecond),
                        panel("with HTTP and MySQL, in batches", Waits, None, ConfirmedPerSecond),
                    ],
                ),
                (
                    "After a fault (less is better)",
                    vec![
                        fault("no worker: s to recover", Fault::NoWorker, RecoverySeconds),
                        fault("worker dies: s to recover", Fault::DiesHolding, RecoverySeconds),
                        fault("and orders left to the sweeper", Fault::DiesHolding, LostOrders),
                    ],
                ),
            ],
            Self::WhereQueuesPart => vec![
                ("Orders delivered a second, by the size of a message", by_case(Batches, DeliveredPerSecond)),
                ("p99 in ms until a worker has an order, by the offered load", by_case(Load, ArrivalP99Ms)),
                ("The busiest worker's share of the orders, in %", by_case(Workers, BusiestPercent)),
                (
                    "A backlog",
                    vec![
                        panel("Redis's bytes for an order", Backlog, None, RedisBytesPerOrder),
                        panel("seconds to drain it", Backlog, None, DrainSeconds),
                    ],
                ),
            ],
            Self::Wins => vec![(
                "Orders a second when everybody wins",
                vec![
                    panel("accepted", Wins, None, AcceptedPerSecond),
                    panel("confirmed in MySQL", Wins, None, ConfirmedPerSecond),
                ],
            )],
            Self::Storms => vec![
                ("A storm of absent ids", storm(Absent)),
                ("A storm on one hot item", storm(Hot)),
                ("An avalanche of expiries", storm(Avalanche)),
            ],
        }
    }

    /// `None` if the report has none of its figures.
    pub fn svg(self, report: &Report) -> anyhow::Result<Option<String>> {
        let is_drawn = |row: &&Row| self.draws(row.workload) && (self != Self::Queues || row.configuration.is_queue());
        let rows = Vec::from_iter(report.results.iter().filter(is_drawn));
        let mut bands =
            Vec::from_iter(self.bands(&rows).into_iter().map(|(title, panels)| Band::new(title, panels, &rows)));
        bands.retain(|band| !band.names.is_empty());
        if bands.is_empty() {
            return Ok(None);
        }

        let (mut svg, height) = (String::new(), bands.iter().map(Band::height).sum::<i32>());
        let area = SVGBackend::with_string(&mut svg, (WIDTH as u32, height as u32)).into_drawing_area();
        area.fill(&WHITE)?;
        let mut top = 0;
        for band in &bands {
            band.draw(&area, top, |panel| {
                // Panels of one measure share a scale. Not so under `load`, where an overloaded queue would dwarf the rest.
                let alike = bands.iter().flat_map(|band| &band.panels).filter(|(other, _)| {
                    other.measure == panel.measure && (panel.workload != Workload::Load || other.case == panel.case)
                });
                alike.flat_map(|(_, bars)| bars).map(|(_, spread)| spread.max).fold(1.0, f64::max)
            })?;
            top += band.height();
        }
        area.present()?;
        drop(area);
        Ok(Some(svg))
    }
}

struct Band {
    title: &'static str,
    /// The configurations that have a bar in it.
    names: Vec<String>,
    /// Each with its bars, by configuration.
    panels: Vec<(Panel, Vec<(String, Spread)>)>,
}

impl Band {
    fn new(title: &'static str, panels: Vec<Panel>, rows: &[&Row]) -> Self {
        let mut band = Self { title, names: Vec::new(), panels: Vec::new() };
        for panel in panels {
            let own = rows.iter().filter(|row| (row.workload, row.case) == (panel.workload, panel.case));
            let bars = Vec::from_iter(
                own.filter_map(|row| Some((row.configuration.to_string(), *row.figures.get(&panel.measure)?))),
            );
            for (name, _) in &bars {
                if !band.names.contains(name) {
                    band.names.push(name.clone());
                }
            }
            band.panels.extend((!bars.is_empty()).then_some((panel, bars)));
        }
        band
    }

    fn height(&self) -> i32 {
        HEAD + ROW * self.names.len() as i32 + 8
    }

    /// `longest` gives the value at which a panel's bar has its full length.
    fn draw(&self, area: &Area, top: i32, longest: impl Fn(&Panel) -> f64) -> anyhow::Result<()> {
        let text = |text: &str, size, side, at| {
            area.draw_text(text, &TextStyle::from(("sans-serif", size)).pos(Pos::new(side, VPos::Center)), at)
        };
        let middles = || self.names.iter().zip((top + HEAD + BAR / 2..).step_by(ROW as usize));
        text(self.title, 20, HPos::Left, (10, top + 20))?;
        middles().try_for_each(|(name, middle)| text(name, 16, HPos::Right, (LEFT - 10, middle)))?;
        let width = (WIDTH - LEFT) / self.panels.len() as i32;
        for (left, (panel, bars)) in (LEFT..).step_by(width as usize).zip(&self.panels) {
            text(&panel.heading, if self.panels.len() > 4 { 14 } else { 16 }, HPos::Left, (left, top + 47))?;
            let scale = f64::from(width - NUMBER) / longest(panel);
            for (name, middle) in middles() {
                let Some((_, spread)) = bars.iter().find(|(own, _)| own == name) else { continue };
                let [median, min, max] = [spread.median, spread.min, spread.max].map(|it| left + (it * scale) as i32);
                area.draw(&Rectangle::new(
                    [(left, middle - BAR / 2), (median + 1, middle + BAR / 2)],
                    ORANGE.filled(),
                ))?;
                area.draw(&PathElement::new([(min, middle), (max, middle)], BLACK))?;
                text(&rounded(spread.median), 15, HPos::Left, (max + 6, middle))?;
            }
        }
        Ok(())
    }
}
