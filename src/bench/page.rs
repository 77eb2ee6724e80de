//! The report as one HTML page, which needs no network and runs no script.

use askama::Template;
use strum::IntoEnumIterator;

use super::{
    chart::Chart,
    report::Report,
    tables::{LEGEND, Table, tables},
};

#[derive(Template)]
#[template(
    ext = "html",
    source = r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>Flashgate bench {{ name }}</title>
<link rel="icon" href="data:,">
<style>
  body { max-width: 68rem; margin: 2rem auto; padding: 0 1rem; color: #1d1c1a; font: 1rem/1.5 system-ui, sans-serif; }
  h3 { margin: 2rem 0 0.5rem; font-size: 1rem; }
  figure, .wide { margin: 1rem 0; overflow-x: auto; }
  table { border-collapse: collapse; font-size: 0.875rem; font-variant-numeric: tabular-nums; }
  th, td { padding: 0.25rem 0.6rem; border-bottom: 1px solid #e5e2dc; text-align: right; white-space: nowrap; }
  .words { text-align: left; }
  .verdict { padding: 1rem 2rem; border-radius: 0.6rem; background: #fdf1e8; }
  .verdict li:last-child { font-weight: 600; }
  .note { margin: 0.25rem 0; color: #68655f; font-size: 0.875rem; }
  dt { font-weight: 600; }
</style>
<h1>Flashgate bench</h1>
<p>{{ name }}</p>
{% if let Some(verdict) = report.verdict %}<h2>Verdict</h2>
<ul class="verdict">{% for sentence in verdict.lines() %}<li>{{ sentence }}</li>{% endfor %}</ul>{% endif %}
{% if !charts.is_empty() %}<h2>Charts</h2>
<p class="note">A bar is the median of the rounds, and its line is their range.</p>{% endif %}
{% for chart in charts %}<figure>{{ chart|safe }}</figure>{% endfor %}
<h2>Tables</h2>
{% for table in tables %}<h3>{{ table.title }}</h3>
<div class="wide"><table>
<tr>{% for cell in table.headings %}<th{% if loop.index0 < table.labels %} class="words"{% endif %}>{{ cell }}</th>{% endfor %}</tr>
{% for row in table.rows %}<tr>{% for cell in row %}<td{% if loop.index0 < table.labels %} class="words"{% endif %}>{{ cell }}</td>{% endfor %}</tr>
{% endfor %}</table></div>
{% for note in table.notes %}<p class="note">{{ note }}</p>{% endfor %}
{% endfor %}
<h2>The machine</h2>
<dl>{% for (name, fact) in report.facts() %}<dt>{{ name }}</dt><dd>{{ fact }}</dd>{% endfor %}</dl>
<h2>Method</h2>
<p>Each run gets an empty database and new processes. The configurations take turns, so that a busy spell of the machine falls on
all alike. The load generator runs on the same machine, so compare figures only within one report.</p>
<p>After each run, every win that a buyer heard of must be in MySQL, the stock must be sold exactly, and the audit must be clean.
For the queue alone, every order must have been delivered. Otherwise the row says FAILED.</p>
<p>{{ legend }}</p>
</html>
"#
)]
struct Page<'a> {
    report: &'a Report,
    /// The report's label and date.
    name: String,
    /// SVG that holds only our own words and numbers.
    charts: Vec<String>,
    tables: Vec<Table>,
    legend: &'static str,
}

pub fn page(report: &Report) -> anyhow::Result<String> {
    let charts = Chart::iter().filter_map(|chart| chart.svg(report).transpose()).collect::<Result<_, _>>()?;
    let name = report.label.as_ref().map_or(report.date.clone(), |label| format!("{label}, {}", report.date));
    Ok(Page { report, name, charts, tables: tables(report), legend: LEGEND }.render()?)
}
