//! Time against module size as an SVG scatter plot, with both axes logarithmic.

use super::Sample;

const LEFT: f64 = 70.0;
const BOTTOM: f64 = 360.0;
const SIZES: [(f64, &str); 5] = [
    (1e2, "100 B"),
    (1e3, "1 kB"),
    (1e4, "10 kB"),
    (1e5, "100 kB"),
    (1e6, "1 MB"),
];
const TIMES: [(f64, &str); 5] = [
    (1e-3, "1 ms"),
    (1e-2, "10 ms"),
    (1e-1, "100 ms"),
    (1.0, "1 s"),
    (10.0, "10 s"),
];
const THEIR_COLOUR: &str = "#d95f02";
const OUR_COLOUR: &str = "#1b6ca8";

pub fn render(task: &str, samples: &[Sample]) -> String {
    let x = |bytes: f64| LEFT + (bytes.log10() - 2.0) * 135.0;
    let y = |seconds: f64| BOTTOM - (seconds.log10() + 3.5) * 60.0;
    let text = |x: f64, y: f64, anchor: &str, colour: &str, words: &str| {
        format!(
            "<text x='{x:.0}' y='{y:.0}' text-anchor='{anchor}' fill='{colour}'>{words}</text>\n"
        )
    };
    // A path of round-capped dots keeps the file small.
    let dots = |colour: &str, seconds: fn(&Sample) -> f64| {
        let moves: String = samples
            .iter()
            .map(|s| format!("M{:.0} {:.0}h0", x(s.bytes as f64), y(seconds(s))))
            .collect();
        format!(
            "<path d='{moves}' stroke='{colour}' stroke-width='4' stroke-linecap='round' opacity='.6'/>\n"
        )
    };

    let mut svg =
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 720 400' font-family='sans-serif' font-size='13'>\n\
        <rect width='720' height='400' fill='white'/>\n"
            .to_string();
    for (bytes, label) in SIZES {
        svg += &format!("<path d='M{:.0} 40V{BOTTOM}' stroke='#ddd'/>", x(bytes));
        svg += &text(x(bytes), BOTTOM + 20.0, "middle", "#444", label);
    }
    for (seconds, label) in TIMES {
        svg += &format!("<path d='M{LEFT} {:.0}H700' stroke='#ddd'/>", y(seconds));
        svg += &text(LEFT - 8.0, y(seconds) + 4.0, "end", "#444", label);
    }
    svg += &text(
        LEFT,
        24.0,
        "start",
        "#222",
        &format!(
            "Process time of {} by module size",
            html_escape::encode_text(task)
        ),
    );
    svg += &text(620.0, 24.0, "end", THEIR_COLOUR, "SPIRV-Tools");
    svg += &text(700.0, 24.0, "end", OUR_COLOUR, "Spirvana");
    svg + &dots(THEIR_COLOUR, |sample| sample.theirs)
        + &dots(OUR_COLOUR, |sample| sample.ours)
        + "</svg>\n"
}
