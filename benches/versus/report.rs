//! The results, as the tables in `docs/performance.md`.

use std::{fmt::Write, fs, path::Path, thread};

use super::{chart, install, losses::Losses};
use crate::{
    measure::Samples,
    support::{checkout, git},
};

pub const FOOTPRINT_SIZE: usize = 1000;
const BEGIN: &str = "<!-- The part `versus` writes from here. -->\n";
const END: &str = "<!-- To here. -->";

/// One action at one size. Malote's samples come first.
pub struct Timing {
    pub name: String,
    pub samples: Vec<(&'static str, Samples)>,
}

pub struct Footprint {
    pub tools: usize,
    pub tools_bytes: usize,
    pub start_ms: f64,
    pub megabytes: f64,
    pub disk_bytes: u64,
}

pub struct Report {
    /// Each with the lead that Malote is to have over the second tool.
    pub timings: Vec<(Timing, Option<f64>)>,
    pub footprints: Vec<(String, Footprint, Losses)>,
    machine: String,
}

impl Timing {
    /// How many times Malote's median another tool's is.
    pub fn lead(&self, over: usize) -> f64 {
        self.samples[over].1.median_ms() / self.samples[0].1.median_ms()
    }

    pub fn print(&self) {
        self.samples.iter().for_each(|(tool, it)| it.print(&format!("{}: {tool}", self.name)));
    }
}

pub fn grouped(number: usize) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// With two digits that count, or all that come before the point.
pub fn rounded(value: f64) -> String {
    match value {
        ..0.995 => format!("{value:.2}"),
        ..9.95 => format!("{value:.1}"),
        _ => grouped(value.round() as usize),
    }
}

fn machine() -> String {
    let [processors, load] =
        ["/proc/cpuinfo", "/proc/loadavg"].map(|path| fs::read_to_string(path).unwrap());
    let model = processors.lines().find_map(|line| line.strip_prefix("model name\t: "));
    format!(
        "{} cores of {}, with a load average of {} at the start",
        thread::available_parallelism().unwrap(),
        model.unwrap_or("an unnamed processor"),
        load.split(' ').next().unwrap()
    )
}

impl Report {
    pub fn begin() -> Self {
        Self { timings: Vec::new(), footprints: Vec::new(), machine: machine() }
    }

    fn write_timings(&self, out: &mut String) -> std::fmt::Result {
        let times =
            |it: &Samples| format!("{} ({})", rounded(it.median_ms()), rounded(it.p99_ms()));
        writeln!(out, "| Measure | Malote | Other tool | Its time | Its calls | Ratio | Target |")?;
        writeln!(out, "|---|--:|---|--:|--:|--:|---|")?;
        for (timing, target) in &self.timings {
            for (at, (tool, samples)) in timing.samples.iter().enumerate().skip(1) {
                let ours = times(&timing.samples[0].1);
                let theirs = times(samples);
                let lead = timing.lead(at);
                let verdict = match target.filter(|_| at == 1) {
                    Some(least) if lead >= least => format!("{least}: met"),
                    Some(least) => format!("{least}: missed, at {lead:.2}"),
                    None => String::new(),
                };
                let name = &timing.name;
                let calls = samples.count();
                let lead = rounded(lead);
                writeln!(
                    out,
                    "| {name} | {ours} | {tool} | {theirs} | {calls} | {lead} | {verdict} |"
                )?;
            }
        }
        Ok(())
    }

    fn write_footprints(&self, out: &mut String) -> std::fmt::Result {
        let size = grouped(FOOTPRINT_SIZE);
        writeln!(
            out,
            "| At {size} records | Writes lost | `tools/list` | Start | Memory | Disk |"
        )?;
        writeln!(out, "|---|--:|--:|--:|--:|--:|")?;
        for (name, it, Losses { acknowledged, lost }) in &self.footprints {
            let listed = rounded(it.tools_bytes as f64 / 1e3);
            let start = rounded(it.start_ms);
            let memory = rounded(it.megabytes);
            let disk = rounded(it.disk_bytes as f64 / 1e6);
            writeln!(
                out,
                "| {name} | {lost} of {acknowledged} | {} tools, {listed} KB | {start} ms | \
                 {memory} MB | {disk} MB |",
                it.tools
            )?;
        }
        Ok(())
    }

    fn markdown(&self, docs: &Path) -> Result<String, std::fmt::Error> {
        let mut out = String::from(
            "\nTimes are in milliseconds: the median, and the 99th percentile in brackets.\n\n",
        );
        self.write_timings(&mut out)?;
        out.push('\n');
        self.write_footprints(&mut out)?;
        writeln!(out, "\nMeasured on {}.", self.machine)?;
        let pins = [install::MEMORY_SERVER, install::BACKLOG, install::BASIC_MEMORY].join("`, `");
        writeln!(out, "The others are `{pins}` and {}.\n", git(docs, &["--version"]).trim())?;
        Ok(out)
    }

    pub fn publish(&self) {
        let docs = checkout().join("docs");
        let page = docs.join("performance.md");
        let tables = self.markdown(&docs).unwrap();
        print!("{tables}");
        let text = fs::read_to_string(&page).unwrap();
        let (before, rest) = text.split_once(BEGIN).expect("the page marks where the tables begin");
        let (_, after) = rest.split_once(END).expect("the page marks where the tables end");
        fs::write(page, [before, BEGIN, &tables, END, after].concat()).unwrap();
        let aimed_at = self.timings.iter().filter(|it| it.1.is_some()).map(|it| &it.0);
        fs::write(docs.join("performance.svg"), chart::draw(&aimed_at.collect::<Vec<_>>()))
            .unwrap();
    }
}
