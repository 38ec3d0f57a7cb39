/* The abstract value of an operand, which may be a constant address. */
#include "exec/range/analysis.h"

constexpr int POINTER_BITS = 64;

AbstractValue analysis_make_unknown(Analysis *analysis, LLVMValueRef value)
{
    unsigned bits = lir_get_int_bits(value);
    Interval range = interval_from_type(bits ? bits : POINTER_BITS, bits != 1);
    return (AbstractValue){linear_make_symbol(analysis->symbols, range, TRAITS_OF_DATA), NULL};
}

AbstractValue analysis_get_value(Analysis *analysis, LLVMValueRef operand)
{
    const AbstractValue *stored = g_hash_table_lookup(analysis->values, operand);
    int64_t number;
    if (stored) {
        AbstractValue value = *stored;
        linear_narrow(analysis->symbols, &value.form, analysis->constraints);
        /* Contradictory constraints mean dead code, for which any value is sound. */
        return value.form.range.low <= value.form.range.high ? value : *stored;
    }
    if (lir_get_constant(operand, &number) ||
        run_get_integer_argument(analysis->run, operand, &number))
        return (AbstractValue){linear_make_constant(number), NULL};
    LLVMOpcode opcode =
        LLVMIsAConstantExpr(operand) && lir_is_pointer(operand) ? lir_get_opcode(operand) : 0;
    if (opcode == LLVMAddrSpaceCast)
        return analysis_get_value(analysis, LLVMGetOperand(operand, 0));
    return opcode == LLVMGetElementPtr ? analysis_evaluate_address(analysis, operand)
                                       : analysis_make_unknown(analysis, operand);
}

Linear analysis_get_integer(Analysis *analysis, LLVMValueRef operand, bool is_signed)
{
    AbstractValue value = analysis_get_value(analysis, operand);
    unsigned bits = lir_get_int_bits(operand);
    return linear_wrap(analysis->symbols, &value.form,
                       interval_from_type(bits ? bits : POINTER_BITS, is_signed));
}

AbstractValue analysis_join_values(Analysis *analysis, const AbstractValue *a,
                                   const AbstractValue *b, uint32_t choice_traits)
{
    return (AbstractValue){linear_join(analysis->symbols, &a->form, &b->form, choice_traits),
                           a->object == b->object ? a->object : NULL};
}

AbstractValue analysis_evaluate_address(Analysis *analysis, LLVMValueRef gep)
{
    AbstractValue address = analysis_get_value(analysis, LLVMGetOperand(gep, 0));
    g_autoptr(GArray) indices = g_array_new(false, false, sizeof(LirIndex));
    lir_decode_gep(analysis->data_layout, gep, indices);
    FOR_EACH (index, (const LirIndex *)indices->data, indices->len) {
        Linear offset = linear_make_constant(index->offset_bytes);
        address.form = linear_add(analysis->symbols, &address.form, &offset, 1);
        if (!index->index)
            continue;
        offset = analysis_get_integer(analysis, index->index, true);
        address.form = linear_add(analysis->symbols, &address.form, &offset, index->stride_bytes);
    }
    return address;
}
