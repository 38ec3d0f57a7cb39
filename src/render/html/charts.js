/* Bars, timelines and plots. Each cause has a texture as well as a colour. */
/* global html, svg, formatCount, formatNumber, formatPercent, formatKey */
/* exported defineTextures, drawLegend, drawBreakdown, drawTimeline, drawLaunches, drawPlot, shortenText, makeChart */

const TEXTURES = {
    compute: "",
    dependence: "M0 0L8 8M-2 6l4 4M6-2l4 4",
    global_memory: "M0 8L8 0M-2 2l4-4M6 10l4-4",
    local_memory: "M4 0v8",
    barrier: "M0 4h8",
    channel: "M3 4h2",
    io: "M0 0L8 8M0 8L8 0",
};
const CHART_WIDTH = 1052, LABEL_WIDTH = 170, PLOT_WIDTH = CHART_WIDTH - LABEL_WIDTH - 30;

const shortenText = (text, maxLength) => text.length > maxLength ? text.slice(0, maxLength - 1) + "…" : text;
const getPattern = cause => `url(#${cause})`;

function makeChart(label, width, height, ...children) {
    return svg("svg", {viewBox: `0 0 ${width} ${height}`, width, height, role: "img",
        "aria-label": label}, children);
}

function defineTextures() {
    return svg("svg", {width: 0, height: 0, "aria-hidden": true}, svg("defs", {},
        Object.entries(TEXTURES).map(([id, d]) =>
            svg("pattern", {id, width: 8, height: 8, patternUnits: "userSpaceOnUse"},
                svg("rect", {width: 8, height: 8, style: `fill: var(--${id})`}),
                d && svg("path", {d, stroke: "#000", "stroke-opacity": 0.4, "stroke-width": 1.3}))),
        svg("marker", {id: "arrow", viewBox: "0 0 10 10", refX: 9, refY: 5, markerWidth: 10,
            markerHeight: 10, markerUnits: "userSpaceOnUse", orient: "auto"},
        svg("path", {d: "M0 0L10 5L0 10z", style: "fill: var(--faint)"}))));
}

function drawLegend(kernels) {
    const used = Object.keys(TEXTURES).filter(cause => kernels.some(k => k.breakdown[cause] > 0));
    return html("div", {class: "legend"}, used.map(cause => html("span", {},
        makeChart("", 22, 14, svg("rect", {width: 22, height: 14, fill: getPattern(cause)})), formatKey(cause))));
}

function drawLaneLabel(y, name, remark) {
    return [svg("text", {x: 0, y: y + (remark ? 14 : 19)}, shortenText(name, 21), svg("title", {}, name)),
        remark && svg("text", {x: 0, y: y + 30, class: "faint"}, remark)];
}

function drawBreakdown(kernels) {
    const longest = Math.max(1, ...kernels.map(k => k.cycles));
    return makeChart("The cycles of each kernel, by cause", CHART_WIDTH, 40 * kernels.length,
        kernels.map((kernel, row) => {
            let x = LABEL_WIDTH;
            return [drawLaneLabel(40 * row, kernel.label, formatCount(kernel.cycles) + " cycles"),
                Object.entries(kernel.breakdown).map(([cause, cycles]) => {
                    const width = PLOT_WIDTH * cycles / longest;
                    x += width;
                    return svg("rect", {x: x - width, y: 40 * row + 3, width, height: 28,
                        fill: getPattern(cause)}, svg("title", {},
                        `${formatKey(cause)}: ${formatPercent(100 * cycles / kernel.cycles)}`));
                })];
        }));
}

function listTicks(low, high) {
    const rough = (high - low) / 6 || 1, power = 10 ** Math.floor(Math.log10(rough));
    const step = [1, 2, 5, 10].map(m => m * power).find(s => s >= rough), values = [];
    for (let i = Math.ceil(low / step); i * step <= high; i++)
        values.push(i * step);
    return values;
}

function drawTimeAxis(y, cycles) {
    return [svg("text", {x: 0, y: y + 14, class: "faint"}, "cycle"),
        listTicks(0, cycles).filter(Number.isInteger).map(cycle => {
            const x = LABEL_WIDTH + PLOT_WIDTH * cycle / cycles;
            return [svg("path", {d: `M${x} ${y - 6}v6`, class: "wire"}),
                svg("text", {x, y: y + 14, class: "faint", "text-anchor": "middle"},
                    cycle.toLocaleString("en-US", {notation: "compact", maximumFractionDigits: 2}))];
        })];
}

/* Layers are [fill, values], each stacked on those before it. */
function drawLane(timeline, y, height, top, layers) {
    const x = bin => LABEL_WIDTH +
        PLOT_WIDTH * Math.min(1, bin * timeline.bin_cycles / timeline.cycles);
    let sums = [];
    const shapes = layers.filter(([, values]) => values.some(Boolean)).map(([fillNode, values]) => {
        sums = values.map((value, bin) => value + (sums[bin] ?? 0));
        const steps = sums.map((sum, bin) =>
            `V${(y + height * (1 - Math.min(1, sum / top))).toFixed(1)}H${x(bin + 1).toFixed(1)}`);
        return svg("path", {d: `M${x(0)} ${y + height}${steps.join("")}V${y + height}z`, fillNode});
    });
    return [svg("rect", {x: LABEL_WIDTH, y, width: PLOT_WIDTH, height, class: "lane"}),
        shapes.reverse()];
}

function drawTimeline(timeline, channels) {
    const HEIGHT = 42, lanes = [];
    for (const kernel of timeline.kernels) {
        const layers = Object.entries(kernel.causes).map(([cause, v]) => [getPattern(cause), v]);
        if (layers.some(([, values]) => values.some(Boolean)))
            lanes.push([kernel.name + (kernel.copy ? ` ${kernel.copy}` : ""), "share of cycles", 1,
                layers]);
    }
    const peak = Math.max(...timeline.read_gb_per_s, ...timeline.written_gb_per_s);
    for (const [name, values] of [["memory reads", timeline.read_gb_per_s],
        ["memory writes", timeline.written_gb_per_s]])
        if (values.some(Boolean))
            lanes.push([name, `0 to ${formatNumber(peak)} GB/s`, peak, [["var(--faint)", values]]]);
    timeline.channels.forEach((values, i) => {
        const top = Math.max(1, channels[i].depth, channels[i].peak_fill);
        if (channels[i].writes > 0)
            lanes.push([channels[i].name, `fill, 0 to ${formatCount(top)}`, top, [["var(--io)", values]]]);
    });
    const pitch = HEIGHT + 8;
    return makeChart("Kernels, memory bandwidth and channel occupancy over time", CHART_WIDTH,
        pitch * lanes.length + 20, lanes.map(([name, remark, top, layers], row) =>
            [drawLaneLabel(pitch * row + 3, name, remark), drawLane(timeline, pitch * row, HEIGHT, top, layers)]),
        drawTimeAxis(pitch * lanes.length - 2, timeline.cycles));
}

/* Without a probe, each launch is a bar that is divided from top to bottom. */
function drawLaunches(kernels, launches) {
    const end = Math.max(1, ...launches.map(launch => launch.start_cycle + launch.cycles));
    return makeChart("Launches over time", CHART_WIDTH, 40 * kernels.length + 20,
        kernels.map((kernel, row) => [drawLaneLabel(40 * row, kernel.label),
            svg("rect", {x: LABEL_WIDTH, y: 40 * row, width: PLOT_WIDTH, height: 32, class: "lane"}),
            launches.filter(l => l.name === kernel.name && l.copy === kernel.copy).map(launch => {
                let y = 40 * row + 32;
                return Object.entries(launch.breakdown).filter(([, c]) => c).map(([cause, c]) => {
                    const height = 32 * c / launch.cycles;
                    y -= height;
                    return svg("rect", {x: LABEL_WIDTH + PLOT_WIDTH * launch.start_cycle / end, y,
                        width: Math.max(0.5, PLOT_WIDTH * launch.cycles / end - 1), height,
                        fill: getPattern(cause)});
                });
            })]), drawTimeAxis(40 * kernels.length - 2, end));
}

/* An axis is logarithmic if its values span more than a factor of ten. */
function scale(values, from, to) {
    let low = values.reduce((a, b) => Math.min(a, b)), high = values.reduce((a, b) => Math.max(a, b));
    const isLog = low > 0 && high > 10 * low, map = isLog ? Math.log10 : value => value;
    const margin = (map(high) - map(low)) * 0.08 || map(high) * 0.1 || 1;
    [low, high] = [map(low) - margin, map(high) + margin];
    const decades = Array.from({length: 40}, (_, i) => 10 ** (i - 20));
    const marks = isLog ? decades.flatMap(d => high - low > 4 ? [d] : [d, 2 * d, 5 * d])
        .filter(value => map(value) >= low && map(value) <= high) : listTicks(Math.max(low, 0), high);
    return {marks, at: value => from + (to - from) * (map(value) - low) / (high - low)};
}

/* Points are {x, y, title, label, isFront}. `line` lists the corners of a line beneath them. */
function drawPlot({xTitle, yTitle, points, line, isSquare}) {
    const width = isSquare ? 620 : CHART_WIDTH, height = isSquare ? 560 : 440;
    const left = 76, bottom = height - 46, xs = points.map(p => p.x), ys = points.map(p => p.y);
    const x = scale(isSquare ? xs.concat(ys) : xs, left, width - 24);
    const y = scale(isSquare ? xs.concat(ys) : ys, bottom, 10);
    const mark = p => p.isFront
        ? svg("path", {d: `M${x.at(p.x)} ${y.at(p.y) - 7}l7 7l-7 7l-7-7z`, class: "front"},
            svg("title", {}, p.title))
        : svg("circle", {cx: x.at(p.x), cy: y.at(p.y), r: 4, class: "dot"}, svg("title", {}, p.title));
    return makeChart(`${yTitle} against ${xTitle}`, width, height,
        x.marks.map(v => [svg("path", {d: `M${x.at(v)} 10V${bottom}`, class: "rule"}),
            svg("text", {x: x.at(v), y: bottom + 18, "text-anchor": "middle", class: "faint"}, formatNumber(v))]),
        y.marks.map(v => [svg("path", {d: `M${left} ${y.at(v)}H${width - 24}`, class: "rule"}),
            svg("text", {x: left - 8, y: y.at(v) + 4, "text-anchor": "end", class: "faint"}, formatNumber(v))]),
        svg("text", {x: (left + width) / 2, y: height - 6, "text-anchor": "middle"}, xTitle),
        svg("text", {transform: `translate(14 ${bottom / 2}) rotate(-90)`, "text-anchor": "middle"}, yTitle),
        svg("polyline", {class: "wire", points: line.map(p => `${x.at(p.x)},${y.at(p.y)}`).join(" ")}),
        points.filter(p => !p.isFront).map(mark), points.filter(p => p.isFront).map(mark),
        points.filter(p => p.label).map(p =>
            svg("text", {x: x.at(p.x), y: y.at(p.y) + 21, "text-anchor": "middle"}, p.label)));
}
