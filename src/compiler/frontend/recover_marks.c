/* Reads the marks' arguments and what each mark is on, and erases both from the module. */
#include <math.h>

#include "compiler/frontend/debug_info.h"
#include "compiler/frontend/ir.h"
#include "compiler/frontend/recover.h"

static bool check_value(const Mark *mark, double value, Diagnostics *diags)
{
    const MarkRule *rule = mark->rule;
    bool may_have_fraction = rule->kind == MARK_TARGET_MHZ;
    uint32_t max_value = rule->kind == MARK_MAX_GLOBAL_DIMS ? 3
                         : rule->kind == MARK_BANK_BITS     ? 63
                                                            : INT32_MAX;
    if (!(value >= rule->min_value && value <= max_value) ||
        (!may_have_fraction && value != floor(value)))
        return diag_fail(diags, mark->location, "'%s' takes an integer from %u to %u, not %.15g",
                         rule->name, rule->min_value, max_value, value);
    uint32_t integer = (uint32_t)value;
    if ((rule->kind == MARK_BANKS || rule->kind == MARK_BANK_WIDTH) && (integer & (integer - 1)))
        return diag_fail(diags, mark->location, "'%s' takes a power of two, not %u", rule->name,
                         integer);
    return true;
}

static bool read_table(Recovery *recovery, LLVMValueRef table, Mark *mark)
{
    uint32_t count = (uint32_t)LLVMGetArrayLength2(LLVMGlobalGetValueType(table));
    double *values = ARENA_ARRAY(recovery->marks->arena, double, count);
    for (uint32_t i = 0; i < count; i++) {
        LLVMValueRef element = LLVMGetAggregateElement(LLVMGetInitializer(table), i);
        LLVMBool is_inexact;
        values[i] = LLVMIsAConstantFP(element) ? LLVMConstRealGetDouble(element, &is_inexact) : NAN;
        if (!check_value(mark, values[i], recovery->diags))
            return false;
    }
    mark->values = values;
    mark->value_count = count;
    return true;
}

/* The mark whose number follows `prefix` in the text, or NULL. */
static Mark *find_numbered_mark(const Recovery *recovery, const char *text, const char *prefix)
{
    const char *at = strstr(text, prefix);
    if (!at)
        return NULL;
    return marks_get(recovery->marks, (uint32_t)g_ascii_strtoull(at + strlen(prefix), NULL, 10));
}

static bool read_tables(Recovery *recovery)
{
    bool ok = true;
    IR_EACH_GLOBAL (global, recovery->module) {
        Mark *mark = find_numbered_mark(recovery, ir_get_name(global), MARK_TABLE);
        if (!mark)
            continue;
        ok &= read_table(recovery, global, mark);
        LLVMDeleteGlobal(global);
    }
    return ok;
}

/* Whether a mark of `kind` applies to `value`. */
static bool is_mark_applicable(MarkKind kind, LLVMValueRef value, bool is_channel)
{
    if (LLVMIsAFunction(value))
        return kind < MARK_CHANNEL && debug_is_kernel(value);
    if (is_channel)
        return kind >= MARK_CHANNEL && kind < MARK_BUFFER_LOCATION;
    if (LLVMIsAArgument(value))
        return kind == MARK_BUFFER_LOCATION || kind == MARK_LOCAL_BYTES;
    return kind >= MARK_REGISTER;
}

const Mark *recover_find_mark(const Recovery *recovery, LLVMValueRef value, MarkKind kind)
{
    const GPtrArray *marks = g_hash_table_lookup(recovery->attached, value);
    for (guint i = marks ? marks->len : 0; i > 0; i--) {
        const Mark *mark = marks->pdata[i - 1];
        if (mark->rule->kind == kind)
            return mark;
    }
    return NULL;
}

static void warn_of_misplaced(Recovery *recovery, LLVMValueRef value)
{
    bool is_channel = recover_find_mark(recovery, value, MARK_CHANNEL) ||
                      recover_find_mark(recovery, value, MARK_PIPE);
    const char *what = LLVMIsAFunction(value)   ? "this function"
                       : is_channel             ? "a channel"
                       : LLVMIsAArgument(value) ? "a parameter"
                                                : "a variable";
    const GPtrArray *marks = g_hash_table_lookup(recovery->attached, value);
    FOR_EACH_IN_LIST (const Mark, mark, marks)
        if (!is_mark_applicable(mark->rule->kind, value, is_channel))
            diag_warn(recovery->diags, mark->location,
                      "the attribute '%s' is not modelled on %s, and is ignored", mark->rule->name,
                      what);
}

static void attach_mark(Recovery *recovery, LLVMValueRef value, LLVMValueRef text,
                        GPtrArray *values)
{
    LLVMValueRef string = LLVMIsAGlobalVariable(text) ? LLVMGetInitializer(text) : NULL;
    if (!string || !LLVMIsAConstantDataSequential(string))
        return;
    Mark *mark =
        find_numbered_mark(recovery, LLVMGetAsString(string, &(size_t){}), MARK_ANNOTATION);
    if (!mark)
        return;
    GPtrArray *marks = g_hash_table_lookup(recovery->attached, value);
    if (!marks) {
        marks = g_ptr_array_new();
        g_hash_table_insert(recovery->attached, value, marks);
        g_ptr_array_add(values, value);
    }
    g_ptr_array_add(marks, mark);
}

static void read_global_annotations(Recovery *recovery, GPtrArray *values)
{
    LLVMValueRef table = LLVMGetNamedGlobal(recovery->module, "llvm.global.annotations");
    if (!table)
        return;
    LLVMValueRef entries = LLVMGetInitializer(table);
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(entries); i++) {
        LLVMValueRef entry = LLVMGetOperand(entries, i), value = LLVMGetOperand(entry, 0);
        while (LLVMIsAConstantExpr(value))
            value = LLVMGetOperand(value, 0);
        attach_mark(recovery, value, LLVMGetOperand(entry, 1), values);
    }
    LLVMDeleteGlobal(table);
}

/* clang annotates the alloca into which a parameter is copied. */
static LLVMValueRef get_annotated_value(LLVMValueRef storage)
{
    if (!g_str_has_suffix(ir_get_name(storage), ".addr"))
        return storage;
    LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInstructionParent(storage));
    for (LLVMValueRef parameter = LLVMGetFirstParam(function); parameter;
         parameter = LLVMGetNextParam(parameter)) {
        LLVMValueRef user =
            LLVMGetFirstUse(parameter) ? LLVMGetUser(LLVMGetFirstUse(parameter)) : NULL;
        if (user && LLVMIsAStoreInst(user) && LLVMGetOperand(user, 1) == storage)
            return parameter;
    }
    return storage;
}

static void read_annotation_calls(Recovery *recovery, GPtrArray *values)
{
    IR_EACH_FUNCTION (function, recovery->module) {
        const char *name = ir_get_name(function);
        bool is_on_variable = g_str_has_prefix(name, "llvm.var.annotation");
        if (!is_on_variable && !g_str_has_prefix(name, "llvm.ptr.annotation"))
            continue;
        while (LLVMGetFirstUse(function)) {
            LLVMValueRef call = LLVMGetUser(LLVMGetFirstUse(function));
            LLVMValueRef subject = LLVMGetOperand(call, 0);
            if (is_on_variable)
                attach_mark(recovery, get_annotated_value(subject), LLVMGetOperand(call, 1),
                            values);
            else
                LLVMReplaceAllUsesWith(call, subject);
            LLVMInstructionEraseFromParent(call);
        }
    }
}

bool recover_marks(Recovery *recovery)
{
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    read_global_annotations(recovery, values);
    read_annotation_calls(recovery, values);
    for (guint i = 0; i < values->len; i++)
        warn_of_misplaced(recovery, values->pdata[i]);
    return read_tables(recovery);
}
