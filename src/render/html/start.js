/* Renders the report once all scripts are loaded. */
/* global html, listMessages, defineTextures, renderRun, renderSweep, renderValidation, renderClock */

addEventListener("DOMContentLoaded", () => {
    const data = JSON.parse(document.getElementById("data").textContent), a = data.result;
    const renderReport = {explore: renderSweep, validate: renderValidation, clock: renderClock}[data.command] ?? renderRun;
    document.querySelector("main").replaceChildren(html("div", {}, defineTextures(), renderReport(data),
        listMessages("Errors", a.errors), listMessages("Warnings", a.warnings),
        listMessages("Assumptions", a.assumptions)));
    const problems = a.errors.length + a.warnings.length;
    if (problems > 0)
        document.querySelector("h1").after(html("p", {},
            html("a", {href: a.errors.length ? "#errors" : "#warnings"},
                problems > 1 ? `⚠ ${problems} warnings bear on this` : "⚠ A warning bears on this")));
    document.title = document.querySelector("h1").textContent + " · stallcast";
});
