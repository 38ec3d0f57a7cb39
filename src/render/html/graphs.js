/* Boxes and arrows: kernels with their channels, and recurrences. */
/* global html, svg, makeChart, formatCount, formatPercent, formatLocation, shortenText, formatKey */
/* exported drawChannelGraph, drawRecurrence */

const BOX_WIDTH = 150, BOX_HEIGHT = 48, COLUMN = 280, ROW = 84;

function drawBox(x, y, width, title, remark, isHot) {
    const maxLength = Math.floor(width / 7.6);
    return [svg("rect", {x, y, width, height: BOX_HEIGHT, rx: 7, class: isHot ? "box hot" : "box"}),
        svg("text", {x: x + width / 2, y: y + 20, "text-anchor": "middle"}, shortenText(title, maxLength),
            svg("title", {}, title)),
        svg("text", {x: x + width / 2, y: y + 38, "text-anchor": "middle", class: "faint"}, remark)];
}

function listEdges(kernels, channels, nodes) {
    const ends = new Map(), edges = new Map();
    kernels.forEach((kernel, i) => kernel.sites.forEach(site =>
        ends.set(`${site.kind} ${site.target}`, nodes[i])));
    for (const channel of channels) {
        let from = ends.get("channel_write " + channel.name);
        let to = ends.get("channel_read " + channel.name);
        if (channel.io && (from || to)) {
            nodes.push({id: nodes.length, title: channel.io, remark: "I/O link"});
            [from, to] = [from ?? nodes.at(-1), to ?? nodes.at(-1)];
        }
        const key = `${from?.id} ${to?.id}`;
        if (from && to)
            edges.set(key, {from, to, channels: [...edges.get(key)?.channels ?? [], channel]});
    }
    return [...edges.values()];
}

/* A node lies to the right of all that feed it, except round a cycle. */
function arrangeNodes(nodes, edges) {
    const visit = node => {
        if (node.column !== undefined)
            return node.column;
        node.column = -1;
        return node.column = Math.max(-1, ...edges.filter(e => e.to === node).map(e => visit(e.from))) + 1;
    };
    const heights = [];
    [...nodes].reverse().forEach(visit);
    for (const node of nodes) {
        heights[node.column] = (heights[node.column] ?? 0) + 1;
        node.x = 30 + COLUMN * node.column;
        node.y = ROW * (heights[node.column] - 1) + 50;
    }
}

function drawEdge({from, to, channels}) {
    const isNext = to.column === from.column + 1, [channel] = channels;
    const [x0, y0, x1, y1] = isNext
        ? [from.x + BOX_WIDTH, from.y + BOX_HEIGHT / 2, to.x, to.y + BOX_HEIGHT / 2]
        : [from.x + BOX_WIDTH - 20, from.y, to.x + 20, to.y];
    const middle = (x0 + x1) / 2, top = isNext ? (y0 + y1) / 2 : Math.min(y0, y1) - 22;
    const d = isNext ? `M${x0} ${y0}C${middle} ${y0} ${middle} ${y1} ${x1} ${y1}`
        : `M${x0} ${y0}C${x0} ${top - 8} ${x1} ${top - 8} ${x1} ${y1}`;
    const name = channels.length > 1 ? `${channels.length} channels` : channel.name;
    const fillNode = channel.peak_fill === undefined ? `depth ${formatCount(channel.depth)}`
        : `peak ${formatCount(channel.peak_fill)} of ${formatCount(Math.max(1, channel.depth, channel.peak_fill))}`;
    return [svg("path", {d, class: "wire", "marker-end": "url(#arrow)"}),
        svg("text", {x: middle, y: top - 7, "text-anchor": "middle"}, shortenText(name, 17),
            svg("title", {}, channels.map(c => c.name).join(", "))),
        channels.length === 1 &&
            svg("text", {x: middle, y: top + 16, "text-anchor": "middle", class: "faint"}, fillNode)];
}

function drawChannelGraph(kernels, channels, bottleneck) {
    const nodes = kernels.map((kernel, id) => {
        const [cause, cycles] = Object.entries(kernel.breakdown ?? {}).sort((a, b) => b[1] - a[1])[0] ?? [];
        const isHot = kernel.name === bottleneck?.kernel;
        return {id, title: kernel.label, isHot, remark: isHot ? "the bottleneck"
            : cycles ? `${formatPercent(100 * cycles / kernel.cycles)} ${formatKey(cause)}` : kernel.kind};
    });
    const edges = listEdges(kernels, channels, nodes);
    if (edges.length === 0)
        return null;
    arrangeNodes(nodes, edges);
    return html("div", {class: "scroll", tabindex: 0, role: "region", "aria-label": "Graph"},
        makeChart("Kernels, and the channels between them",
            Math.max(...nodes.map(n => n.x)) + BOX_WIDTH + 30,
            Math.max(...nodes.map(n => n.y)) + BOX_HEIGHT + 30, edges.map(drawEdge),
            nodes.map(n => drawBox(n.x, n.y, BOX_WIDTH, n.title, n.remark, n.isHot))));
}

/* The steps from top to bottom, and the way back to the next iteration. */
function drawRecurrence(loop, getLine) {
    const WIDTH = 560, PITCH = BOX_HEIGHT + 22;
    const steps = loop.recurrence.length > 0 ? loop.recurrence : [loop];
    const right = WIDTH + 2, last = PITCH * (steps.length - 1) + BOX_HEIGHT - 10;
    const wire = (d, kind) => svg("path", {d, class: kind, "marker-end": "url(#arrow)"});
    return makeChart(`The recurrence of the loop at ${formatLocation(loop)}`, WIDTH + 330, last + 16,
        steps.map((step, i) => [drawBox(2, PITCH * i + 2, WIDTH, getLine(step) || "line", formatLocation(step)),
            i > 0 && wire(`M${WIDTH / 2} ${PITCH * i - 20}v22`, "wire")]),
        wire(`M${right} ${last}h50V14h-48`, "wire hot"),
        svg("text", {x: right + 62, y: last / 2 + 11},
            `the next iteration waits ${loop.ii ? formatCount(loop.ii) + " cycles" : "for this one"}`));
}
