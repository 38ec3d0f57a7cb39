/* JSON of I/O links, real-time margins and channel depths. docs/link.md describes the keys. */
#include "render/json_values.h"
#include "render/streams.h"
#include "render/terms.h"

static json_t *make_loss_json(const Report *report, const Loss *loss)
{
    if (!loss)
        return json_null();
    json_t *object = json_object();
    set_count(object, "word", loss->word);
    set_count(object, "cycle", loss->cycle);
    set_real(object, "time_ms", report_cycles_to_ms(report, loss->cycle));
    set_text(object, "cause", get_cause_keyword(loss->cause));
    set_text(object, "kernel", loss->kernel ? loss->kernel->signature->name : NULL);
    set_file_line(object, loss->location);
    set_text(object, "text", loss->text);
    return object;
}

static json_t *make_real_time_json(const Report *report, size_t channel)
{
    const LinkResult *link = report->result->channels[channel].link;
    if (link->need_per_s == 0)
        return json_null();
    const RealTime *analysis = link->words > 0 ? report->real_time : NULL;
    json_t *object = json_object();
    set_real(object, "need_rate", link->need_per_s);
    set_real(object, "margin_pct", analysis ? analysis->ends[channel].margin_pct : NAN);
    set_real(object, "margin_ns", link->margin_ns);
    set_member(object, "first_lost", make_loss_json(report, link->loss));
    set_nonzero(object, "depth_needed", analysis ? analysis->ends[channel].depth_words : 0);
    set_real(object, "lowest_clock_mhz", analysis ? analysis->lowest_mhz : NAN);
    return object;
}

static void fill_link(json_t *object, const Report *report, size_t index)
{
    const DesignChannel *channel = &report->design->channels[index];
    const LinkResult *link = report->result->channels[index].link;
    set_text(object, "io", channel->io_name);
    set_text(object, "channel", channel->name);
    set_text(object, "direction", link->is_input ? "input" : "output");
    set_boolean(object, "custom", link->is_custom);
    set_count(object, "port_bits", link->port_bits);
    set_count(object, "type_bits", link->type_bits);
    set_real(object, "words_per_s", link->words_per_s);
    set_real_if(object, "latency_ns", link->latency_ns > 0, link->latency_ns);
    set_count(object, "fifo_words", link->fifo_words);
    set_text(object, "looped_with", link->peer ? link->peer->io_name : NULL);
    set_count(object, "words", link->words);
    set_count(object, "stall_cycles", link->stall_cycles);
    set_real(object, "stall_pct", link->stall_pct);
    set_real(object, "use_pct", link->use_pct);
    set_real(object, "payload_pct", link->payload_pct);
    set_real(object, "active_bits_pct", link->active_bits_pct);
    set_member(object, "real_time", make_real_time_json(report, index));
}

static json_t *make_depth_plan_json(const DepthPlan *plan)
{
    if (!plan)
        return json_null();
    json_t *object = json_object();
    set_boolean(object, "found", plan->found);
    set_boolean(object, "minimal", plan->found && plan->is_minimal);
    set_text(object, "reason", plan->text);
    set_count_if(object, "cycles", plan->found, plan->cycles);
    set_count_if(object, "best_cycles", plan->found, plan->best_cycles);
    set_count(object, "runs", plan->runs);
    json_t *list = add_array(object, "channels");
    FOR_EACH (at, plan->choices, plan->choice_count) {
        json_t *choice = append_object(list);
        set_text(choice, "name", at->name);
        set_file_line(choice, at->channel->location);
        set_count(choice, "count", at->count);
        set_count(choice, "declared_depth", at->channel->declared_depth);
        set_count(choice, "depth", at->depth);
        set_count(choice, "ram_blocks", area_round_count(at->area.ram_blocks));
        set_count(choice, "alms", area_round_count(at->area.alms));
        set_count(choice, "declared_ram_blocks", area_round_count(at->declared_area.ram_blocks));
        set_count(choice, "declared_alms", area_round_count(at->declared_area.alms));
    }
    return object;
}

void streams_add_json(json_t *root, const Report *report)
{
    json_t *links = add_array(root, "links");
    for (size_t i = 0; i < report->result->channel_count; i++)
        if (report->result->channels[i].link)
            fill_link(append_object(links), report, i);
    set_member(root, "deadlock_fix", make_depth_plan_json(report->deadlock_fix));
    set_member(root, "channel_sizes", make_depth_plan_json(report->channel_sizes));
}
