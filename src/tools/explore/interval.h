/* Interval arithmetic over the integer expressions of base/expr.h. */
#pragma once
#include "base/expr.h"

/* Bounds on the values of an expression. They are exact if each variable has a single value. */
typedef struct {
    int64_t min, max;
    bool may_fail;          /* Evaluation may overflow, divide by zero or shift out of range. */
    uint64_t variable_mask; /* The variables whose ranges keep it from being a single value. */
} Interval;

/* `steps` holds ExprSteps. `variables[i]` is the range of variable i, and has bit i in its mask
 * unless it is a single value. `stack` has capacity for one Interval for each step. */
Interval interval_evaluate(const GArray *steps, const Interval *variables, Interval *stack);

/* Whether it evaluates without failure to nonzero, or to zero, for all values of its variables. */
bool interval_is_true(Interval interval);
bool interval_is_false(Interval interval);
/* The value of `left && right`. */
Interval interval_and(Interval left, Interval right);
