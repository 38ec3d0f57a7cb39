/* Elements, numbers and tables. Strings only ever become text nodes. */
/* exported html, svg, formatCount, formatNumber, formatPercent, formatMs, formatKey, formatLocation, makeSection, makeCards, makeTable, listMessages */

function fillNode(node, attributes, children) {
    for (const [name, value] of Object.entries(attributes))
        node.setAttribute(name, value);
    for (const child of children.flat(Infinity))
        if (child || child === 0)
            node.append(child);
    return node;
}

/* Messages put names between backquotes. */
function markUpNames(text) {
    return typeof text !== "string" ? text
        : text.split(/`([^`]+)`/).map((part, i) => i % 2 ? html("code", {}, part) : part);
}

function html(tag, attributes = {}, ...children) {
    if (tag === "p" || tag === "li")
        children = children.map(markUpNames);
    return fillNode(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
    /* The parser knows the namespace, so the report contains no URL. */
    const template = document.createElement("template");
    svg.space ??= Object.assign(template, {innerHTML: "<svg></svg>"}).content.firstChild.namespaceURI;
    return fillNode(document.createElementNS(svg.space, tag), attributes, children);
}

const isKnown = value => value !== null && value !== undefined && !Number.isNaN(value);
const formatCount = value => isKnown(value) ? Math.round(value).toLocaleString("en-US") : "";
const formatNumber = value =>
    isKnown(value) ? value.toLocaleString("en-US", {maximumSignificantDigits: 4}) : "";
const formatPercent = value => isKnown(value) ? value.toFixed(1) + "%" : "";
const formatMs = value => isKnown(value) ? formatNumber(value) + " ms" : "";
const formatKey = key => key === "io" ? "I/O" : (key ?? "").replaceAll("_", " ");
const formatLocation = item => item?.file ? `${item.file.split(/[\\/]/).pop()}:${item.line ?? ""}` : "";

/* Returns null for an empty section. */
function makeSection(title, ...children) {
    const content = children.flat(Infinity).filter(Boolean);
    if (content.length === 0)
        return null;
    const id = title.toLowerCase().replaceAll(" ", "-");
    document.querySelector("nav").append(html("a", {href: "#" + id}, title));
    return html("section", {id}, html("h2", {}, title), content);
}

/* An item is [label, value, remark]. Items without a value are omitted. */
function makeCards(...items) {
    return html("dl", {class: "cards"}, items.filter(item => item?.[1]).map(
        ([label, value, remark]) => html("div", {}, html("dt", {}, label),
            html("dd", {}, html("b", {}, value), html("small", {}, remark)))));
}

function compareCells(a, b) {
    return typeof a === "number" && typeof b === "number"
        ? a - b : String(a).localeCompare(String(b), "en", {numeric: true});
}

/* A column is [title, value of a row, format]. One with a format holds numbers. */
function makeTable(label, rows, allColumns) {
    const PAGE_ROWS = 200;
    if (!rows?.length)
        return null;
    const has = value => isKnown(value) && value !== "";
    const columns = allColumns.filter(([, value]) => rows.some(row => has(value(row))));
    const body = html("tbody"), more = html("button", {class: "more", type: "button"});
    let order = [...rows], shown = PAGE_ROWS;
    const kind = format => format ? {class: "number"} : {};
    const cell = (text, format) =>
        html("td", text.length > 40 ? {class: "long"} : kind(format), markUpNames(text));
    const draw = () => {
        body.replaceChildren(...order.slice(0, shown).map(row => html("tr", {}, columns.map(
            ([, value, format]) => cell(has(value(row)) ? (format ?? String)(value(row)) : "", format)))));
        more.hidden = shown >= order.length;
        more.textContent = `Show more: these are ${formatCount(shown)} of ${formatCount(order.length)} rows`;
    };
    const heads = columns.map(([title, value, format]) => {
        const button = html("button", {type: "button"}, title);
        const head = html("th", {scope: "col", ...kind(format)}, button);
        button.addEventListener("click", () => {
            const sign = head.getAttribute("aria-sort") === "ascending" ? -1 : 1;
            heads.forEach(other => other.removeAttribute("aria-sort"));
            head.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
            order = [...rows].sort((a, b) =>
                has(value(b)) - has(value(a)) || sign * compareCells(value(a), value(b)));
            draw();
        });
        return head;
    });
    more.addEventListener("click", () => {
        shown *= 5;
        draw();
    });
    draw();
    return [html("div", {class: "scroll", tabindex: 0, role: "region", "aria-label": label},
        html("table", {}, html("thead", {}, html("tr", {}, heads)), body)), more];
}

function listMessages(title, texts) {
    const sentence = text => /^[a-z]+ /.test(text) ? text[0].toUpperCase() + text.slice(1) : text;
    return makeSection(title, texts?.length > 0 &&
        html("ul", {}, texts.map(text => html("li", {}, sentence(text)))));
}
