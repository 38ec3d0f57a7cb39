/* The combinations of attributes that aoc refuses or warns of, after the Programming Guide. A rule
 * that every release enforces gives an error, and any other a warning. */
#include "compiler/frontend/debug_info.h"
#include "compiler/frontend/recover.h"

static bool is_power_of_two(uint64_t value)
{
    return (value & (value - 1)) == 0;
}

/* "Restrictions on the Use of Variable-specific Attributes" */
static bool check_exclusions(const Recovery *recovery, const FrontendVariable *variable,
                             LLVMValueRef storage)
{
    for (MarkKind kind = MARK_MEMORY; variable->in_registers && kind < MARK_UNROLL; kind++) {
        const Mark *other = recover_find_mark(recovery, storage, kind);
        if (other)
            return diag_fail(recovery->diags, variable->location,
                             "'%s' cannot have both 'register' and '%s'", variable->name,
                             other->rule->name);
    }
    if (variable->single_pump && variable->double_pump)
        return diag_fail(recovery->diags, variable->location,
                         "'%s' cannot have both 'singlepump' and 'doublepump'", variable->name);
    return true;
}

static bool check_bank_bits(const FrontendVariable *variable, Diagnostics *diags)
{
    const uint32_t *bits = variable->bank_bits;
    size_t count = variable->bank_bit_count;
    if (count > 0 && variable->banks > 0 && variable->banks != UINT64_C(1) << count)
        return diag_fail(diags, variable->location,
                         "'%s' has numbanks(%u), but its %zu 'bank_bits' select %" G_GUINT64_FORMAT
                         " banks",
                         variable->name, variable->banks, count, UINT64_C(1) << count);
    uint64_t mask = 0;
    for (size_t i = 0; i < count; i++)
        mask |= UINT64_C(1) << bits[i];
    if (count > 0 && mask >> __builtin_ctzll(mask) != (UINT64_C(1) << count) - 1)
        diag_warn(diags, variable->location,
                  "the 'bank_bits' of '%s' are not consecutive, which aoc may refuse",
                  variable->name);
    return true;
}

static bool check_geometry(const Recovery *recovery, const FrontendVariable *variable,
                           LLVMValueRef debug_variable)
{
    uint32_t width_bytes = variable->bank_width_bytes;
    if (width_bytes == 0 && variable->banks == 0)
        return true;
    uint64_t variable_bytes = 0;
    ValueType element = debug_get_element_type(recovery->arena, debug_variable, &variable_bytes);
    if (width_bytes > 0 && width_bytes < element.bytes) {
        bool splits_scalar = width_bytes < element.field_bytes;
        diag_add(recovery->diags, splits_scalar ? DIAG_ERROR : DIAG_WARNING, variable->location,
                 "bankwidth(%u) is less than the %" G_GUINT64_FORMAT
                 " bytes of an element of '%s', which aoc %s",
                 width_bytes, element.bytes, variable->name,
                 splits_scalar ? "refuses" : "may refuse");
        return !splits_scalar;
    }
    uint64_t row_bytes =
        (uint64_t)MAX(variable->banks, 1) * (width_bytes ? width_bytes : element.field_bytes);
    if (row_bytes >= 2 * variable_bytes)
        diag_warn(recovery->diags, variable->location,
                  "one word in each bank of '%s' takes %" G_GUINT64_FORMAT
                  " bytes, but the variable has only %" G_GUINT64_FORMAT
                  "; reduce 'numbanks' or 'bankwidth'",
                  variable->name, row_bytes, variable_bytes);
    return true;
}

bool attribute_rules_check_variable(const Recovery *recovery, const FrontendVariable *variable,
                                    LLVMValueRef storage, LLVMValueRef debug_variable)
{
    bool has_reads = recover_find_mark(recovery, storage, MARK_READ_PORTS);
    bool has_writes = recover_find_mark(recovery, storage, MARK_WRITE_PORTS);
    bool has_pump = variable->single_pump || variable->double_pump;
    if ((has_reads || has_writes) && !(has_reads && has_writes && has_pump))
        diag_warn(recovery->diags, variable->location,
                  "aoc 18.1 refuses the port counts of '%s': it needs both 'numreadports' and "
                  "'numwriteports', with 'singlepump' or 'doublepump'",
                  variable->name);
    return check_exclusions(recovery, variable, storage) &&
           check_bank_bits(variable, recovery->diags) &&
           check_geometry(recovery, variable, debug_variable);
}

/* "Omit Communication Hardware between the Host and the Kernel" */
static void check_autorun(const KernelSignature *signature, Diagnostics *diags)
{
    const uint32_t *size = signature->required_group;
    if (signature->max_global_dims != 0 && size[0] == 0)
        diag_warn(diags, signature->location,
                  "aoc requires max_global_work_dim(0) or reqd_work_group_size on the autorun "
                  "kernel '%s'",
                  signature->name);
    if (!is_power_of_two(size[0]) || !is_power_of_two(size[1]) || !is_power_of_two(size[2]))
        diag_warn(diags, signature->location,
                  "aoc requires powers of two in reqd_work_group_size(%u,%u,%u) of the autorun "
                  "kernel '%s'",
                  size[0], size[1], size[2], signature->name);
}

static void check_group_size(const KernelSignature *signature, Diagnostics *diags)
{
    const uint32_t *size = signature->required_group, *limit = signature->max_group;
    double item_count = (double)size[0] * size[1] * size[2];
    bool exceeds_limit = signature->max_group_items > 0 && item_count > signature->max_group_items;
    for (int i = 0; i < 3; i++)
        exceeds_limit |= limit[i] > 0 && size[i] > limit[i];
    if (exceeds_limit || (signature->max_global_dims == 0 && item_count > 1))
        diag_warn(diags, signature->location,
                  "reqd_work_group_size(%u,%u,%u) of '%s' contradicts its %s, which aoc may refuse",
                  size[0], size[1], size[2], signature->name,
                  exceeds_limit ? "max_work_group_size" : "max_global_work_dim(0)");
}

static void check_argument(const KernelArg *arg, SourceLocation location, Diagnostics *diags)
{
    if (arg->local_mem_bytes > 0 && arg->kind != ARG_LOCAL)
        diag_warn(diags, location,
                  "local_mem_size has no effect on '%s', which is not a local pointer", arg->name);
    else if (!is_power_of_two(arg->local_mem_bytes))
        diag_warn(diags, location,
                  "local_mem_size(%" G_GUINT64_FORMAT
                  ") of '%s' is not a power of two, which aoc may refuse; use %" G_GUINT64_FORMAT,
                  arg->local_mem_bytes, arg->name,
                  UINT64_C(1) << g_bit_storage(arg->local_mem_bytes));
}

void attribute_rules_check_kernel(const KernelSignature *signature, Diagnostics *diags)
{
    if (signature->is_autorun)
        check_autorun(signature, diags);
    check_group_size(signature, diags);
    for (size_t i = 0; i < signature->arg_count; i++)
        check_argument(&signature->args[i], signature->location, diags);
}
