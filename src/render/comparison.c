#include "render/comparison.h"

#include "render/json_values.h"
#include "render/table.h"

constexpr int MAX_ROWS = 30;

void comparison_write(TextWriter *writer, const Comparison *comparison)
{
    if (!comparison)
        return;
    text_write_heading(writer, "The vendor's report", comparison->compiler_version);
    text_write_indented(
        writer, 2,
        "It matches %zu of the model's %s and %zu of its %zu global accesses and channel calls. %s",
        comparison->paired_loops, text_format_plural(writer, comparison->loops, "loop"),
        comparison->paired_sites, comparison->sites,
        comparison->disagreement_count ? "The model disagrees with it here:"
                                       : "The model agrees with it.");
    Table *table =
        table_new(writer, (TableLayout){"~Kernel|~Location|What|~Model|~Report|Used", 5, MAX_ROWS});
    FOR_EACH (d, comparison->disagreements, comparison->disagreement_count)
        table_add(table,
                  (TableRow){CELLS(d->kernel, text_format_location(writer, d->location, NULL),
                                   text_format_key(writer, d->property), d->predicted, d->reported,
                                   d->is_applied ? "report" : "model"),
                             .weight = !g_str_equal(d->property, "latency") + !d->is_applied,
                             .style = d->is_applied ? STYLE_PLAIN : STYLE_WARNING});
    table_write(table, NULL, NULL);
}

void comparison_add_json(json_t *root, const Comparison *comparison)
{
    if (!comparison)
        return;
    json_t *report = add_object(root, "report");
    set_text(report, "path", comparison->path);
    set_text(report, "compiler_version", comparison->compiler_version);
    set_text(report, "device", comparison->device);
    set_count(report, "loops", comparison->loops);
    set_count(report, "paired_loops", comparison->paired_loops);
    set_count(report, "sites", comparison->sites);
    set_count(report, "paired_sites", comparison->paired_sites);
    json_t *list = add_array(root, "disagreements");
    FOR_EACH (d, comparison->disagreements, comparison->disagreement_count) {
        json_t *object = append_object(list);
        set_text(object, "kernel", d->kernel);
        set_file_line(object, d->location);
        set_text(object, "what", d->property);
        set_text(object, "model", d->predicted);
        set_text(object, "report", d->reported);
        set_text(object, "used", d->is_applied ? "report" : "model");
    }
}
