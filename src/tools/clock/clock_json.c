/* The JSON output of `clock`. docs/clock.md specifies its keys. */
#include "render/json_values.h"
#include "tools/clock/clock.h"

static json_t *round_to_hundredths(double value)
{
    return make_real(round(value * 100) / 100);
}

static json_t *convert_count(double value)
{
    return value >= 0 && value < 0x1p63 ? make_count((uint64_t)value) : json_null();
}

static void add_strings(json_t *object, const char *key, const GPtrArray *strings)
{
    json_t *array = add_array(object, key);
    for (guint i = 0; i < strings->len; i++)
        json_array_append_new(array, make_string(strings->pdata[i]));
}

static void set_slacks(json_t *object, const double slack_ns[CHECK_COUNT])
{
    for (TimingCheck check = 0; check < CHECK_COUNT; check++) {
        g_autofree char *key = g_strconcat(get_check_key(check), "_slack_ns", NULL);
        set_real(object, key, slack_ns[check]);
    }
}

static json_t *convert_path(const TimingPath *path)
{
    json_t *object = json_object();
    set_text(object, "check", get_check_key(path->check));
    set_real(object, "slack_ns", path->slack_ns);
    set_text(object, "from_node", path->from_node);
    set_text(object, "to_node", path->to_node);
    set_text(object, "launch_clock", path->launch_clock);
    set_text(object, "latch_clock", path->latch_clock);
    set_real(object, "relationship_ns", path->relationship_ns);
    set_real(object, "clock_skew_ns", path->skew_ns);
    set_real(object, "data_delay_ns", path->delay_ns);
    set_text(object, "corner", path->corner);
    return object;
}

static json_t *convert_worst_path(const ClockDiagnosis *diagnosis, TimingCheck check)
{
    const GPtrArray *lists[] = {diagnosis->latest->paths, diagnosis->build->listed_paths};
    const TimingPath *worst = NULL;
    for (size_t l = 0; l < G_N_ELEMENTS(lists); l++) {
        FOR_EACH_IN_LIST (const TimingPath, path, lists[l])
            if (path->check == check && (!worst || path->slack_ns < worst->slack_ns))
                worst = path;
    }
    return worst ? convert_path(worst) : json_null();
}

static void fill_retuned_clock(json_t *object, const RetunedClock *clock)
{
    set_real(object, "period_ns", clock->period_ns);
    set_real(object, "restricted_fmax_mhz", clock->restricted_fmax_mhz);
    set_slacks(object, clock->slack_ns);
    set_real(object, "adjusted_period_ns", clock->adjusted_period_ns);
    set_text(object, "limited_by", get_check_key(clock->limited_by));
    set_real(object, "fmax_mhz", clock->fmax_mhz);
}

static void add_history(json_t *root, const ClockDiagnosis *diagnosis)
{
    const TimingBuild *build = diagnosis->build;
    set_text(root, "kernel_clock", diagnosis->clock_names[0]);
    set_text(root, "kernel_clock_2x", diagnosis->clock_names[1]);
    set_real(root, "actual_mhz", diagnosis->actual_mhz);
    set_real(root, "kernel_fmax_mhz", diagnosis->limit_mhz);
    set_real(root, "fmax_1x_mhz", build->choice.fmax_mhz[0]);
    set_real(root, "fmax_2x_mhz", build->choice.fmax_mhz[1]);
    set_member(root, "highest_fanout", convert_count(build->choice.highest_fanout));
    set_real(root, "target_mhz", diagnosis->target_mhz);
    set_real(root, "target_slack_ns", diagnosis->target_slack_ns);
    set_real(root, "final_slack_ns", diagnosis->final_slack_ns);
    set_text(root, "limited_by",
             diagnosis->is_limited_by_2x ? "doubled_clock"
                                         : get_check_key(diagnosis->limiting_check));
    json_t *retunes = add_array(root, "retunes"), *runs = add_array(root, "logged_slacks_ns");
    FOR_EACH_IN_LIST (const Retune, retune, build->retunes) {
        json_t *object = append_object(retunes);
        fill_retuned_clock(object, &retune->clocks[0]);
        fill_retuned_clock(add_object(object, "doubled_clock"), &retune->clocks[1]);
        set_real(object, "kernel_fmax_mhz", retune->kernel_fmax_mhz);
        set_real(object, "pll_mhz", retune->pll_mhz);
    }
    for (guint i = 0; i < build->logged_runs->len; i++) {
        const TimingClock *clock =
            timing_clock_find(build->logged_runs->pdata[i], diagnosis->clock_names[0]);
        json_array_append_new(runs, make_real(clock ? clock->slack_ns[CHECK_SETUP] : NAN));
    }
}

static json_t *convert_group(const PathGroup *group)
{
    json_t *object = json_object();
    set_text(object, "verdict", get_path_class_key(group->path_class));
    set_text(object, "text", group->text);
    set_text(object, "kernel", group->kernel);
    set_text(object, "block", group->block);
    set_file_line(object, group->loop);
    set_count(object, "paths", group->path_count);
    set_member(object, "limit_mhz", round_to_hundredths(group->limit_mhz));
    set_member(object, "worst_path", convert_path(group->worst));
    return object;
}

static void add_crossings(json_t *root, const ClockDiagnosis *diagnosis)
{
    json_t *setup = diagnosis->are_crossings_known ? json_array() : json_null();
    set_member(root, "failing_crossings", setup);
    json_t *resets = add_array(root, "reset_crossings");
    FOR_EACH_IN_LIST (const ClockCrossing, crossing, diagnosis->crossings) {
        json_t *object = append_object(crossing->check == CHECK_SETUP ? setup : resets);
        set_text(object, "from_clock", crossing->from_clock);
        set_text(object, "to_clock", crossing->to_clock);
        set_real(object, "slack_ns", crossing->slack_ns);
        set_boolean(object, "limits_kernel", crossing->limits_kernel);
        set_boolean(object, "inferred", crossing->is_inferred);
        set_text(object, "keep_timed", crossing->timed_reason);
        set_text(object, "sdc", crossing->sdc);
    }
    set_member(root, "mhz_without_crossing", round_to_hundredths(diagnosis->mhz_without_crossing));
}

static void add_clocks(json_t *root, const ClockDiagnosis *diagnosis)
{
    const TimingRun *run = diagnosis->latest;
    json_t *clocks = add_array(root, "clocks"), *failing = add_array(root, "failing_clocks");
    FOR_EACH_IN_LIST (const TimingClock, clock, run->clocks) {
        json_t *object = append_object(clocks);
        set_text(object, "name", clock->name);
        set_real(object, "period_ns", clock->period_ns);
        set_real(object, "fmax_mhz", clock->fmax_mhz);
        set_real(object, "restricted_fmax_mhz", clock->restricted_fmax_mhz);
        set_slacks(object, clock->slack_ns);
    }
    FOR_EACH_IN_LIST (const FailingClock, failure, diagnosis->failing) {
        json_t *object = append_object(failing);
        set_text(object, "name", failure->clock->name);
        set_text(object, "check", get_check_key(failure->check));
        set_real(object, "slack_ns", failure->clock->slack_ns[failure->check]);
        set_text(object, "corner", failure->clock->corner[failure->check]);
        set_boolean(object, "is_kernel_clock", failure->is_kernel_clock);
    }
    json_t *transfers = add_array(root, "transfers");
    FOR_EACH_IN_LIST (const TimingTransfer, transfer, run->transfers) {
        json_t *object = append_object(transfers);
        set_text(object, "from_clock", transfer->from_clock);
        set_text(object, "to_clock", transfer->to_clock);
        set_boolean(object, "timed", transfer->is_timed);
    }
    set_member(root, "unconstrained_clocks", convert_count(diagnosis->unconstrained_count));
    add_strings(root, "unconstrained_clock_names", diagnosis->unconstrained);
    set_member(root, "worst_setup_path", convert_worst_path(diagnosis, CHECK_SETUP));
    set_member(root, "worst_hold_path", convert_worst_path(diagnosis, CHECK_HOLD));
}

static void add_comparisons(json_t *root, const ClockDiagnosis *diagnosis)
{
    const TypicalClock *typical = &diagnosis->typical;
    const ClockDiagnosis *baseline = diagnosis->baseline;
    set_member(root, "usual_range_mhz",
               typical->family ? json_pack("[ff]", typical->low_mhz, typical->high_mhz)
                               : json_null());
    set_text(root, "usual_position", get_typical_position(diagnosis));
    set_real(root, "need_mhz", diagnosis->need_mhz);
    set_real(root, "margin_mhz", diagnosis->margin_mhz);
    json_t *object = baseline ? json_object() : json_null();
    set_member(root, "baseline", object);
    if (!baseline)
        return;
    set_real(object, "actual_mhz", baseline->actual_mhz);
    set_real(object, "kernel_fmax_mhz", baseline->limit_mhz);
    set_text(object, "verdict", get_path_class_key(baseline->path_class));
}

static void add_steps(json_t *root, const ClockDiagnosis *diagnosis)
{
    json_t *steps = add_array(root, "next_steps");
    FOR_EACH_IN_LIST (const NextStep, step, diagnosis->steps) {
        g_autofree char *step_text = g_strjoin("\n", step->text, step->code, NULL);
        json_array_append_new(steps, make_string(step_text));
    }
    set_text(root, "sdc", diagnosis->sdc);
    set_text(root, "paths_script", diagnosis->paths_script);
    set_text(root, "paths_command", diagnosis->paths_command);
    set_text(root, "empty_kernel", diagnosis->empty_kernel);
    set_text(root, "empty_kernel_command", diagnosis->empty_kernel_command);
}

char *render_clock_json(const ClockDiagnosis *diagnosis, const Diagnostics *diags)
{
    const TimingBuild *build = diagnosis->build;
    json_t *root = make_root();
    set_text(root, "status",
             diag_has_errors(diags)      ? "error"
             : diagnosis->margin_mhz < 0 ? "missed"
                                         : "ok");
    add_strings(root, "files", build->files);
    set_boolean(root, "truncated", build->is_truncated);
    set_text(root, "tool_version", build->version);
    set_text(root, "device", build->device);
    set_text(root, "family", build->family ? build->family : diagnosis->typical.family);
    add_history(root, diagnosis);
    add_comparisons(root, diagnosis);
    set_text(root, "verdict", get_path_class_key(diagnosis->path_class));
    set_text(root, "summary", diagnosis->summary);
    add_strings(root, "evidence", diagnosis->evidence);
    set_member(root, "cause", diagnosis->cause ? convert_group(diagnosis->cause) : json_null());
    json_t *groups = add_array(root, "path_groups");
    for (guint i = 0; i < diagnosis->groups->len; i++)
        json_array_append_new(groups, convert_group(diagnosis->groups->pdata[i]));
    add_crossings(root, diagnosis);
    add_clocks(root, diagnosis);
    add_steps(root, diagnosis);
    add_diagnostics(root, diags);
    return finish_root(root);
}
