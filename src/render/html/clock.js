/* HTML report of `clock`. */
/* global html, formatNumber, formatCount, formatKey, formatLocation, makeSection, makeCards, makeTable */
/* exported renderClock */

function renderClock({result: a}) {
    const mhz = value => value ? formatNumber(value) + " MHz" : "", ns = value => value.toFixed(3) + " ns";
    const limitingPart = {kernel: "the kernel", interconnect: "the generated interconnect",
        bsp: "the BSP", crossing: "a clock crossing"}[a.verdict];
    const steps = a.next_steps.map(step => step.split("\n"));
    return [
        html("h1", {}, a.actual_mhz ? `Kernel clock ${mhz(a.actual_mhz)}: ` : "",
            limitingPart ? "limited by " + limitingPart : formatKey(a.verdict)),
        html("p", {}, a.summary),
        makeCards(["Limiting check", formatKey(a.limited_by), a.target_mhz && `against a target of ${mhz(a.target_mhz)}`],
            ["Needed", mhz(a.need_mhz), `a margin of ${formatNumber(a.margin_mhz)} MHz`],
            ["Typical", a.usual_range_mhz && `${a.usual_range_mhz[0]} to ${mhz(a.usual_range_mhz[1])}`, a.family],
            ["Without the crossing", mhz(a.mhz_without_crossing), "at most"],
            ["Empty kernel", mhz(a.baseline?.actual_mhz), "the baseline"]),
        makeSection("Evidence", a.evidence.length > 0 && html("ul", {}, a.evidence.map(e => html("li", {}, e)))),
        makeSection("Next steps", steps.length > 0 && html("ol", {}, steps.map(([text, ...code]) =>
            html("li", {}, text, code.length > 0 && html("pre", {}, code.join("\n")))))),
        makeSection("Worst paths", makeTable("Worst paths", a.path_groups, [["Cause", g => g.text],
            ["Loop", formatLocation], ["Paths", g => g.paths, formatCount], ["Allows", g => g.limit_mhz, mhz],
            ["Slack", g => g.worst_path.slack_ns, ns], ["From", g => g.worst_path.from_node],
            ["To", g => g.worst_path.to_node]])),
        makeSection("Crossings", makeTable("Crossings", a.failing_crossings, [["From clock", c => c.from_clock],
            ["To clock", c => c.to_clock], ["Slack", c => c.slack_ns, ns]])),
        makeSection("Retunes", makeTable("Retunes", a.retunes, [["Period", r => r.period_ns, ns],
            ["Setup slack", r => r.setup_slack_ns, ns], ["Limited by", r => formatKey(r.limited_by)],
            ["Allows", r => r.kernel_fmax_mhz, mhz], ["PLL", r => r.pll_mhz, mhz]])),
        makeSection("Clocks", makeTable("Clocks", a.clocks, [["Clock", c => c.name], ["Period", c => c.period_ns, ns],
            ["Fmax", c => c.fmax_mhz, mhz], ["Setup slack", c => c.setup_slack_ns, ns],
            ["Hold slack", c => c.hold_slack_ns, ns], ["Recovery slack", c => c.recovery_slack_ns, ns]]),
        makeTable("Unconstrained clocks", a.unconstrained_clock_names, [["Unconstrained", name => name]]))];
}
