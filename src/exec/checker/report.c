/* Turns conflicts into the entries of Result.violations: one for each loop, `restrict` argument and
 * array with a race, which describes its first conflict of the highest severity. */
#include "exec/checker/state.h"

static const char *get_object_name(const HwOp *op)
{
    return op->object ? op->object->name : op->space == SPACE_LOCAL ? "local memory" : "memory";
}

static char *describe_access(const HwOp *op, HwOpKind kind)
{
    return g_strdup_printf("line %u %s `%s`", op->location.line,
                           kind == HW_LOAD    ? "reads"
                           : kind == HW_STORE ? "writes"
                                              : "atomically updates",
                           get_object_name(op));
}

static Violation *find_entry(GArray *entries, const Violation *key, const char *subject)
{
    FOR_EACH (entry, (Violation *)entries->data, entries->len) {
        bool is_same_loop = entry->location.line == key->location.line &&
                            g_strcmp0(entry->location.file, key->location.file) == 0;
        if (entry->kernel->signature == key->kernel->signature &&
            g_str_has_prefix(entry->text, subject) &&
            (is_same_loop || !g_str_equal(key->assertion, "ivdep")))
            return entry;
    }
    return NULL;
}

/* The text is `subject`, which identifies the entry within its kernel, then `detail`, and then the
 * consequence. */
static void add_entry(DependenceChecker *checker, Violation entry, Conflict conflict,
                      const char *subject, const char *detail)
{
    Executor *executor = checker->run->executor;
    entry.kernel = checker->design;
    entry.earlier = conflict.earlier->location;
    entry.later = conflict.later->location;
    entry.affects_output = conflict.severity == SEVERITY_AFFECTS_OUTPUT;
    Violation *existing = find_entry(executor->violations, &entry, subject);
    if (existing && existing->affects_output >= entry.affects_output)
        return;
    entry.text =
        entry.affects_output
            ? arena_printf(executor->arena, "%s %s, so a board may give wrong results", subject,
                           detail)
            : arena_printf(executor->arena, "%s %s; this run's output is not affected, as %s",
                           subject, detail, conflict.harmless_reason);
    if (existing)
        *existing = entry;
    else
        g_array_append_val(executor->violations, entry);
}

/* Raises `reported` to the severity of `conflict`. Returns whether `reported` changed. */
static bool raise_severity(Severity *reported, Conflict conflict)
{
    bool is_higher = conflict.severity > *reported;
    *reported = MAX(*reported, conflict.severity);
    return is_higher;
}

void checker_report_ivdep(DependenceChecker *checker, const IvdepConflict *ivdep)
{
    const HwLoop *loop = ivdep->loop;
    Conflict conflict = ivdep->conflict;
    if (!raise_severity(&checker->loops[loop->index].reported, conflict))
        return;
    Arena *arena = checker->run->executor->arena;
    uint64_t safelen = checker_get_safelen(loop, conflict.earlier->object, conflict.later->object);
    g_autofree char *subject = safelen == UINT64_MAX
                                   ? g_strdup("this loop's ivdep is false:")
                                   : g_strdup_printf("this loop's ivdep safelen(%s) is false:",
                                                     arena_format_count(arena, safelen));
    g_autofree char *earlier = describe_access(conflict.earlier, conflict.earlier->kind);
    g_autofree char *later =
        describe_access(conflict.later, ivdep->is_hoisted ? HW_LOAD : conflict.later->kind);
    g_autofree char *detail = g_strdup_printf(
        "%s, and %s %siteration%s later %s at the same address", earlier,
        arena_format_count(arena, ivdep->distance), loop->unroll_factor > 1 ? "unrolled " : "",
        ivdep->distance == 1 ? "" : "s", later);
    add_entry(checker, (Violation){.assertion = "ivdep", .location = loop->location}, conflict,
              subject, detail);
}

void checker_report_restrict(DependenceChecker *checker, Conflict conflict)
{
    if (!raise_severity(&checker->accesses[conflict.later->index].reported_restrict, conflict))
        return;
    const KernelArg *a = conflict.earlier->object->arg, *b = conflict.later->object->arg;
    const KernelArg *arg = MAX(a, b)->is_restrict ? MAX(a, b) : MIN(a, b);
    g_autofree char *subject = g_strdup_printf("the `restrict` on `%s` is false:", arg->name);
    g_autofree char *earlier = describe_access(conflict.earlier, conflict.earlier->kind);
    g_autofree char *later = describe_access(conflict.later, conflict.later->kind);
    g_autofree char *detail = g_strdup_printf("%s, and %s at the same address", earlier, later);
    add_entry(checker,
              (Violation){.assertion = "restrict", .location = checker->hw->signature->location},
              conflict, subject, detail);
}

void checker_report_race(DependenceChecker *checker, Conflict conflict, const Worker *worker,
                         bool is_other_group)
{
    if (!raise_severity(&checker->accesses[conflict.later->index].reported_race, conflict))
        return;
    const HwOp *write = conflict.later->kind == HW_LOAD ? conflict.earlier : conflict.later;
    g_autofree char *subject = g_strdup_printf("data race on `%s`:", get_object_name(write));
    g_autofree char *earlier = describe_access(conflict.earlier, conflict.earlier->kind);
    g_autofree char *later = describe_access(conflict.later, conflict.later->kind);
    g_autoptr(GString) detail = g_string_new(NULL);
    g_string_printf(detail, "%s in work-item ", later);
    for (uint64_t d = 0; d < worker->run->dimensions; d++)
        g_string_append_printf(detail, "%s%" G_GUINT64_FORMAT, d ? "," : "", worker->global_id[d]);
    g_string_append_printf(detail, ", and %s at the same address in %s", earlier,
                           is_other_group && checker->design->observes_groups
                               ? "another work-group"
                               : "another work-item with no barrier between them");
    add_entry(checker, (Violation){.assertion = "race", .location = conflict.later->location},
              conflict, subject, detail->str);
}

void checker_report_eviction(DependenceChecker *checker)
{
    if (!checker->budget.has_evicted || checker->budget.has_warned)
        return;
    checker->budget.has_warned = true;
    diag_warn(checker->run->executor->diags, checker->hw->signature->location,
              "the dependence checker of `%s` reached its limit of %" G_GUINT64_FORMAT
              " MiB of shadow memory and evicted its oldest pages, so a conflict between accesses "
              "that are far apart may be missed; a smaller launch is checked in full",
              checker->hw->signature->name, checker->budget.limit_bytes >> 20);
}
