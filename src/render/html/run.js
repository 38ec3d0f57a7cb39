/* HTML report of `sim`, `analyze`, `run` and `estimate`. */
/* global html, formatCount, formatNumber, formatPercent, formatMs, formatKey, formatLocation, makeSection, makeCards, makeTable, drawLegend,
   drawBreakdown, drawTimeline, drawLaunches, drawChannelGraph, drawRecurrence */
/* exported renderRun */

const MAX_CHARTS = 48;

function makeHeadline(a, kernels) {
    const name = kernels.length === 1 ? kernels[0].name : `${kernels.length} kernels`;
    if (a.status !== "ok")
        return html("h1", {class: "bad"}, `${name}: ${a.status}`);
    if (a.formula && !a.cycles)
        return html("h1", {}, `${name}: trip counts needed`);
    return html("h1", {}, `${name}: ${a.time_ms ? formatMs(a.time_ms) : "the hardware"} on ${a.board}`);
}

function makeSummary(a, kernels, quote) {
    const cause = a.failure ?? a.bottleneck, ideal = a.ideal_memory_time_ms;
    const range = (ends, unit) => ends && `likely ${formatNumber(ends[0])} to ${formatNumber(ends[1])} ${unit}`;
    return [makeHeadline(a, kernels),
        cause?.text && [html("p", {}, html("b", {},
            a.failure ? "Failure" : `Bottleneck: ${formatKey(cause.kind)}`,
            cause.kernel && ` in ${cause.kernel}`, cause.file && ` at ${formatLocation(cause)}`, ". "), cause.text),
        quote(cause) && html("pre", {}, quote(cause))],
        a.formula && !a.cycles && [html("pre", {}, "cycles = " + a.formula),
            html("p", {}, "To settle it: ", html("code", {}, a.needed_options.join(" ")))],
        makeCards(["Cycles", formatCount(a.cycles), a.sampled ? `sampled, within about ${formatPercent(a.sample_error_pct)}`
            : range(a.time_range_ms, "ms")],
        ["Clock", a.clock_mhz && formatNumber(a.clock_mhz) + " MHz",
            a.clock_source === "model" ? ["predicted", range(a.clock_range_mhz, "MHz")].filter(Boolean).join("; ")
                : `from the ${a.clock_source}`],
        ["With ideal memory", formatMs(ideal),
            `memory costs ${formatPercent(100 * (1 - ideal / a.time_ms) || 0)} of the time`],
        ["Measured", formatMs(a.measured_ms), "on your board"],
        ["With launches and transfers", formatMs(a.host?.elapsed_ms), "simulated, not the host's clock"],
        ["Area", a.area && formatCount(a.area.alms) + " ALMs", a.area &&
            `${formatCount(a.area.ram_blocks)} RAM and ${formatCount(a.area.dsp_blocks)} DSP blocks; ` +
            (a.area.fits ? "fits" : "does not fit")]),
        makeTable("Blocked calls", a.blocked, [["Blocked kernel", b => b.kernel], ["Location", formatLocation],
            ["Channel", b => b.channel], ["State", b => b.state]]),
        a.comparisons?.filter(comparison => comparison.mismatch_count).map(comparison =>
            html("p", {class: "bad"}, `Wrong output: ${comparison.argument} differs from ` +
                `${comparison.file} in ${formatCount(comparison.mismatch_count)} of ` +
                `${formatCount(comparison.value_count)} values.`)),
        a.broken_promises?.map(broken => html("p", broken.affects_output ? {class: "bad"} : {},
            `${formatLocation(broken)}: ${broken.text}`))];
}

function listAdvice(a) {
    const signed = (value, unit) => value && `${value > 0 ? "+" : ""}${formatCount(value)} ${unit}`;
    const gain = item => !item.simulated ? `Not simulated: ${item.not_simulated_because}`
        : ["Then " + formatMs(item.time_ms), signed(item.extra_area?.alms, "ALMs"),
            signed(item.extra_area?.ram_blocks, "RAM blocks"),
            signed(item.extra_area?.dsp_blocks, "DSP blocks")].filter(Boolean).join(", ") + ".";
    return [a.advice_summary?.at_limit && html("p", {}, a.advice_summary.at_limit),
        a.advice?.length > 0 && html("ol", {}, a.advice.map(item => html("li", {},
            `${formatLocation(item)}: ${item.text} `, html("b", {}, gain(item)),
            item.write && html("pre", {}, item.write), html("p", {class: "faint"}, item.caution))))];
}

function makeBreakdown(a, timed) {
    const causes = Object.keys(timed[0]?.breakdown ?? {});
    return timed.length > 0 && [
        makeTable("All launches", a.summary, [["Kernel", k => k.name], ["Launches", k => k.launches, formatCount],
            ["Time", k => k.time_ms, formatMs], ["Memory", k => k.memory_pct, formatPercent],
            ["Bottleneck", k => `${formatKey(k.bottleneck.kind)} at ${formatLocation(k.bottleneck)}`]]),
        timed.some(k => k.launches > 1) &&
            html("p", {class: "faint"}, "From here on, each kernel's longest launch stands for it."),
        drawBreakdown(timed.slice(0, MAX_CHARTS)), drawLegend(timed),
        makeTable("Causes", timed, [["Kernel", k => k.label], ["Cycles", k => k.cycles, formatCount],
            ...causes.map(cause => [formatKey(cause),
                k => 100 * k.breakdown[cause] / k.cycles || null, formatPercent])])];
}

function listSource(path, lines, loops, sites, hot) {
    const notes = new Map();
    const at = item => notes.get(item.line) ?? notes.set(item.line, {loops: new Set()}).get(item.line);
    for (const loop of loops.filter(item => item.file === path))
        at(loop).loops.add(loop.pipelined ? `II ${loop.ii ?? "?"}` : "serial");
    for (const site of sites.filter(item => item.file === path && item.occupancy_pct > 0))
        at(site).stall = Math.max(at(site).stall ?? 0, site.stall_pct);
    let hotRow = null;
    const rows = lines.map((line, index) => {
        const note = notes.get(index + 1), isHot = hot?.file === path && hot.line === index + 1;
        const row = html("tr", isHot ? {class: "hot"} : {},
            html("td", {class: "number faint"}, isHot && "▶ ", index + 1),
            html("td", {}, note && [...note.loops].join(", ")),
            html("td", {class: "number"}, note?.stall >= 1 &&
                html("span", {class: "meter", style: `width: ${note.stall * 0.5}px`}), formatPercent(note?.stall)),
            html("td", {}, line));
        hotRow = isHot ? row : hotRow;
        return row;
    });
    const frame = html("div", {class: "scroll", tabindex: 0, role: "region", "aria-label": path},
        html("table", {class: "source"}, html("thead", {}, html("tr", {},
            ["Line", "Loop", "Stall", "Source"].map(title => html("th", {scope: "col"}, title)))),
        html("tbody", {}, rows)));
    addEventListener("load", () => frame.scrollTop = hotRow ? hotRow.offsetTop - 360 : 0);
    return [html("h3", {}, path), frame];
}

function makeTimeline(a, timeline, timed) {
    if (timed.length === 0)
        return null;
    if (!timeline?.cycles)
        return [drawLaunches(timed.slice(0, MAX_CHARTS), a.launches.filter(l => !l.program)), drawLegend(timed),
            a.host && html("p", {class: "faint"}, `The first ${formatCount(a.launches.length)} launches at most, ` +
                "of the first program. For bandwidth and channel occupancy, replay one with run --record and sim.")];
    return [drawTimeline(timeline, a.channels), drawLegend(timed), timeline.left_out > 0 &&
        html("p", {class: "faint"}, `${formatCount(timeline.left_out)} more kernels and channels are left out.`)];
}

function makeRunTables(a, loops, sites) {
    const kernel = ["Kernel", row => row.kernel], where = ["Location", formatLocation];
    return [
        makeSection("Blocks", makeTable("Blocks", a.blocks, [kernel, ["Block", b => b.name],
            ["Latency", b => b.latency, formatCount], ["Trip count", b => b.trips, formatCount],
            ["Plain cycles", b => b.plain_cycles, formatCount], ["Busy", b => b.busy_pct, formatPercent]])),
        makeSection("Loops", makeTable("Loops", loops, [kernel, where, ["Block", l => l.block],
            ["Pipelined", l => l.pipelined ? "yes" : "no"], ["II", l => l.ii, formatCount],
            ["Latency", l => l.latency, formatCount], ["Iterations", l => l.iterations, formatCount],
            ["Why", l => l.reason]])),
        makeSection("Accesses", makeTable("Accesses", sites, [kernel, where,
            ["Access", s => `${formatKey(s.kind)} ${s.target ?? ""}`], ["LSU", s => s.unit],
            ["Bits", s => s.width_bits, formatCount], ["Stall", s => s.stall_pct, formatPercent],
            ["Occupancy", s => s.occupancy_pct, formatPercent], ["GB/s", s => s.gb_per_s, v => v.toFixed(2)],
            ["Efficiency", s => s.efficiency_pct, formatPercent]]))];
}

function renderRun({result: a, sources, timeline}) {
    const kernels = a.kernels.map(k => ({...k, label: k.name + (k.copy ? ` ${k.copy}` : "")}));
    const timed = kernels.filter(k => k.cycles > 0);
    const all = key => kernels.flatMap(k => k[key].map(item => ({...item, kernel: k.label})));
    const loops = all("loops"), sites = all("sites");
    const files = new Map(Object.entries(sources).map(([path, text]) =>
        [path, text.trimEnd().split("\n")]));
    const quote = item => files.get(item.file)?.[item.line - 1]?.trim();
    const limiting = loops.filter(loop => loop.recurrence.length > 0 || loop.ii > 1);
    return [makeSummary(a, kernels, quote),
        makeSection("Advice", listAdvice(a)),
        makeSection("Where the cycles go", makeBreakdown(a, timed)),
        makeSection("Source", [...files].map(([path, lines]) =>
            listSource(path, lines, loops, sites, a.failure ?? a.bottleneck))),
        makeSection("Timeline", makeTimeline(a, timeline, timed)),
        makeSection("Channels", drawChannelGraph(kernels, a.channels ?? [], a.bottleneck),
            makeTable("Channels", a.channels, [["Channel", c => c.name], ["Bits", c => c.width_bits, formatCount],
                ["Depth", c => c.depth, formatCount], ["Peak occupancy", c => c.peak_fill, formatCount],
                ["Mean occupancy", c => c.mean_fill, v => v.toFixed(1)], ["Writes", c => c.writes, formatCount]])),
        makeSection("Recurrences", limiting.slice(0, MAX_CHARTS).map(loop =>
            [html("h3", {}, `The loop at ${formatLocation(loop)} in ${loop.kernel}`), html("p", {}, loop.reason),
                drawRecurrence(loop, quote)])),
        makeRunTables(a, loops, sites)];
}
