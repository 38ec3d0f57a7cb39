/* HTML reports of `explore` and `validate`. */
/* global html, formatCount, formatNumber, formatPercent, formatMs, formatKey, formatLocation, makeSection, makeCards, makeTable, drawPlot */
/* exported renderSweep, renderValidation */

const formatParameters = parameters => Object.entries(parameters).map(([name, value]) => `${name}=${value}`).join(", ");

function listParameterColumns(rows, key) {
    const names = new Set(rows.flatMap(row => Object.keys(row[key])));
    return [...names].map(name => [name, row => row[key][name], String]);
}

function drawParetoFront(designs, describe) {
    const hasFill = designs.every(d => d.area.fill_pct !== null);
    const points = designs.map(d => ({x: hasFill ? d.area.fill_pct : d.area.alms, y: d.time_ms,
        isFront: d.pareto, label: d.pick && `pick ${d.pick}`,
        title: `${describe(d)}: ${formatMs(d.time_ms)}`}));
    const front = points.filter(p => p.isFront).sort((a, b) => a.x - b.x);
    return [drawPlot({xTitle: hasFill ? "area, % of the scarcest resource" : "area, ALMs", yTitle: "time, ms",
        points, line: front.flatMap((p, i) => i ? [{x: p.x, y: front[i - 1].y}, p] : [p])}),
    html("p", {class: "faint"}, "Diamonds are the Pareto front: no other design is both faster and " +
        "smaller.")];
}

function renderSweep({result: a}) {
    const several = a.sources.length > 1, [best] = a.designs;
    const describe = d => [several && d.source, formatParameters(d.knobs)].filter(Boolean).join(": ") || d.source;
    const source = ["Source", d => several ? d.source : null];
    const total = key => a.sources.reduce((sum, s) => sum + s[key], 0);
    return [
        html("h1", {}, best ? `The best of ${formatCount(a.designs.length)} designs takes ` +
            `${formatMs(best.time_ms)} on ${a.board}` : "Every design was rejected"),
        makeCards(["Tried", formatCount(total("tried")), `of ${formatCount(total("space"))} designs`],
            ["Rejected", formatCount(a.rejected.length), "each with its reason, below"],
            ["Too close to call", best && "within " + formatPercent(a.margin_pct), "the smaller is preferred"]),
        makeSection("Worth compiling", a.picks.length > 0 && html("ol", {}, a.picks.map(d => html("li", {},
            html("b", {}, describe(d)), `: ${formatMs(d.time_ms)} at ${formatCount(d.clock_mhz)} MHz, ` +
            `${formatCount(d.area.alms)} ALMs. Limited by ${formatKey(d.bottleneck.kind)} at ${formatLocation(d.bottleneck)}.`,
            html("pre", {}, [d.flags.join(" "), ...d.attributes.map(t => `${t.text}  // ${formatLocation(t)}`),
                ...d.launches.filter(l => l.global).map(l =>
                    `${l.kernel}: global ${l.global}` + (l.local ? `, local ${l.local}` : ""))]
                .filter(Boolean).join("\n") || "as it stands"))))),
        makeSection("Time against area", best && drawParetoFront(a.designs, describe)),
        makeSection("Ranking", makeTable("Ranking", a.designs, [["Rank", d => d.rank, formatCount], source,
            ...listParameterColumns(a.designs, "knobs"), ["Time", d => d.time_ms, formatMs],
            ["MHz", d => d.clock_mhz, formatCount], ["ALMs", d => d.area.alms, formatCount],
            ["RAM", d => d.area.ram_blocks, formatCount], ["DSP", d => d.area.dsp_blocks, formatCount],
            ["Pareto", d => d.pareto ? "yes" : null], ["Limit", d => formatKey(d.limit)]])),
        makeSection("Rejected", makeTable("Rejected", a.rejected,
            [source, ...listParameterColumns(a.rejected, "knobs"), ["Time", d => d.time_ms, formatMs],
                ["Why", d => d.reason]]))];
}

function renderValidation({result: a}) {
    const points = a.rows.filter(r => r.measured_ms > 0 && r.predicted_ms > 0).map(r =>
        ({x: r.measured_ms, y: r.predicted_ms, title: `row ${r.row}: ${formatPercent(r.error_pct)}`}));
    const times = points.flatMap(p => [p.x, p.y]).sort((p, q) => p - q);
    const others = {fmax_mhz: "Clock", alms: "ALMs", ram_blocks: "RAM blocks", dsp_blocks: "DSP blocks"};
    return [
        html("h1", {}, points.length ? `Mean error ${formatPercent(a.mean_error_pct)} over ` +
            `${formatCount(points.length)} rows on ${a.board}` : "No times were compared"),
        a.failed_rows > 0 && html("p", {class: "bad"}, `${formatCount(a.failed_rows)} rows could not be predicted.`),
        makeCards(["90th percentile", formatPercent(a.p90_error_pct), "of the errors"],
            ["Rank correlation", formatNumber(a.rank_correlation), "1 is the measured order"],
            ["Regret", formatPercent(a.regret_pct), "our favourite against the best"],
            ["Plain formula", formatPercent(a.formula.mean_error_pct), "its mean error"]),
        makeSection("Predicted against measured", points.length > 0 && [
            drawPlot({xTitle: "measured, ms", yTitle: "predicted, ms", points, isSquare: true,
                line: [times[0], times.at(-1)].map(t => ({x: t, y: t}))}),
            html("p", {class: "faint"}, "On the line, a prediction is exact.")]),
        makeSection("Area and clock", makeTable("Area and clock", Object.keys(others).filter(key => a[key]),
            [["Metric", key => others[key]], ["Mean error", key => a[key].mean_error_pct, formatPercent],
                ["90th percentile", key => a[key].p90_error_pct, formatPercent],
                ["Best constant", key => a[key].constant_mean_error_pct, formatPercent]])),
        makeSection("Rows", makeTable("Rows", a.rows, [["Row", r => r.row, formatCount],
            ["Measured", r => r.measured_ms, formatMs], ["Predicted", r => r.predicted_ms, formatMs],
            ["Error", r => r.error_pct, formatPercent], ["Limit", r => formatKey(r.bottleneck)],
            ["Failure", r => r.reason], ...listParameterColumns(a.rows, "values")]))];
}
