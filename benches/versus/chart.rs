//! Each median as a dot on a logarithmic scale, with a line out to its 99th percentile.

use super::report::{Timing, grouped, rounded};

const WIDTH: f64 = 760.0;
/// Where the scale begins and ends.
const SCALE: (f64, f64) = (140.0, 680.0);
const LINE: f64 = 20.0;
const TOP: f64 = 58.0;
const STYLE: &str = "text{font:13px system-ui,sans-serif;fill:#1f2328}.title{font-weight:600}\
    .faint{fill:#59636e}.grid{stroke:#e4e8ec}.ours{fill:#0b6bcb;stroke:#0b6bcb}\
    .theirs{fill:#818b98;stroke:#818b98}";

fn text(x: f64, y: f64, class: &str, anchor: &str, words: &str) -> String {
    format!(r#"<text x="{x:.0}" y="{y:.0}" class="{class}" text-anchor="{anchor}">{words}</text>"#)
}

fn line([x1, y1, x2, y2]: [f64; 4], class: &str) -> String {
    format!(r#"<line x1="{x1:.0}" y1="{y1:.0}" x2="{x2:.0}" y2="{y2:.0}" class="{class}"/>"#)
}

pub fn draw(timings: &[&Timing]) -> String {
    let all = || timings.iter().flat_map(|timing| &timing.samples).map(|it| &it.1);
    let least = all().map(|it| it.median_ms()).fold(f64::MAX, f64::min).log10().floor();
    let most = all().map(|it| it.p99_ms()).fold(0.0, f64::max).log10().ceil();
    let x = |ms: f64| SCALE.0 + (SCALE.1 - SCALE.0) * (ms.log10() - least) / (most - least);

    let mut marks = Vec::new();
    let mut y = TOP;
    for timing in timings {
        y += LINE * 1.4;
        marks.push(text(16.0, y, "title", "start", &timing.name));
        for (at, (tool, samples)) in timing.samples.iter().enumerate() {
            y += LINE;
            let class = if at == 0 { "ours" } else { "theirs" };
            let median = x(samples.median_ms());
            let tail = x(samples.p99_ms());
            let middle = y - 4.0;
            let lead = (at > 0).then(|| format!(", {} times as long", rounded(timing.lead(at))));
            let label = format!("{} ms{}", rounded(samples.median_ms()), lead.unwrap_or_default());
            marks.extend([
                text(28.0, y, "", "start", tool),
                line([median, middle, tail, middle], class),
                format!(r#"<circle cx="{median:.0}" cy="{middle:.0}" r="5" class="{class}"/>"#),
                match at {
                    0 => text(tail + 10.0, y, "", "start", &label),
                    _ => text(median - 10.0, y, "", "end", &label),
                },
            ]);
        }
    }
    let height = y + LINE;
    let caption =
        "Time of one call: the median (dot) and the 99th percentile (end of line). Left is faster.";
    let mut frame = vec![
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {WIDTH} {height:.0}\" \
             width=\"{WIDTH}\" role=\"img\">"
        ),
        format!("<title>{caption}</title><style>{STYLE}</style>"),
        r##"<rect width="100%" height="100%" rx="6" fill="#fff"/>"##.into(),
        text(16.0, 26.0, "faint", "start", caption),
    ];
    for ms in (least as i32..=most as i32).map(|power| 10f64.powi(power)) {
        let name = if ms < 1.0 { ms.to_string() } else { grouped(ms as usize) };
        frame.push(text(x(ms), TOP - 4.0, "faint", "middle", &format!("{name} ms")));
        frame.push(line([x(ms), TOP + 4.0, x(ms), y + 6.0], "grid"));
    }
    [frame, marks, vec!["</svg>\n".into()]].concat().join("\n")
}
