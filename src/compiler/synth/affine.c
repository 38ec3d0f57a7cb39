#include "compiler/synth/affine.h"

#include <math.h>
#include <stdckdint.h>
#include <string.h>

/* Bounds coefficients, so that adding a few of them or an access size cannot overflow. */
#define MAX_MAGNITUDE (UINT64_C(1) << 60)

struct Forms {
    Arena *arena;
    GHashTable *known;
    Form empty;
    uint32_t atom_count;
};

typedef struct {
    Term terms[MAX_TERMS];
    uint32_t count;
    int64_t constant;
    bool failed;
} Sum;

uint64_t compute_gcd(uint64_t a, uint64_t b)
{
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

int term_compare(const Term *a, const Term *b)
{
    for (int i = 0; i < MAX_FACTORS; i++) {
        uint32_t first = a->factors[i] ? a->factors[i]->number : 0;
        uint32_t second = b->factors[i] ? b->factors[i]->number : 0;
        if (first != second)
            return first < second ? -1 : 1;
    }
    return 0;
}

static guint hash_form(gconstpointer key)
{
    const Form *form = key;
    guint hash = 0;
    FOR_EACH (term, form->terms, form->term_count) {
        hash = hash * 31 + g_int64_hash(&term->coefficient);
        for (int i = 0; i < MAX_FACTORS && term->factors[i]; i++)
            hash = hash * 1000003 + term->factors[i]->number;
    }
    return hash;
}

static gboolean are_forms_equal(gconstpointer first, gconstpointer second)
{
    const Form *a = first;
    const Form *b = second;
    return a->term_count == b->term_count &&
           memcmp(a->terms, b->terms, a->term_count * sizeof(Term)) == 0;
}

Forms *forms_new(Arena *arena)
{
    Forms *forms = ARENA_NEW(arena, Forms);
    forms->arena = arena;
    forms->known = arena_adopt(arena, g_hash_table_new(hash_form, are_forms_equal),
                               (GDestroyNotify)g_hash_table_unref);
    forms->empty.terms = ARENA_NEW(arena, Term);
    return forms;
}

Atom *forms_add_atom(Forms *forms, const Cell *cell, uint64_t varies)
{
    Atom *atom = ARENA_NEW(forms->arena, Atom);
    *atom = (Atom){.number = ++forms->atom_count,
                   .cell = cell,
                   .varies = varies,
                   .range = {-INFINITY, INFINITY}};
    return atom;
}

/* total + a * b */
static int64_t add_product(Sum *sum, int64_t total, int64_t a, int64_t b)
{
    int64_t product = 0;
    if (ckd_mul(&product, a, b) || ckd_add(&total, total, product) ||
        get_magnitude(total) >= MAX_MAGNITUDE)
        sum->failed = true;
    return total;
}

static void add_term(Sum *sum, Term term, int64_t scale)
{
    uint32_t at = 0;
    while (at < sum->count && term_compare(&sum->terms[at], &term) < 0)
        at++;
    Term *slot = &sum->terms[at];
    if (at == sum->count || term_compare(slot, &term) != 0) {
        if (sum->count == MAX_TERMS) {
            sum->failed = true;
            return;
        }
        memmove(slot + 1, slot, (sum->count++ - at) * sizeof(Term));
        *slot = term;
        slot->coefficient = 0;
    }
    slot->coefficient = add_product(sum, slot->coefficient, term.coefficient, scale);
    if (slot->coefficient == 0)
        memmove(slot, slot + 1, (--sum->count - at) * sizeof(Term));
}

static void add_form(Sum *sum, const Form *form, int64_t scale)
{
    for (uint32_t i = 0; i < form->term_count; i++)
        add_term(sum, form->terms[i], scale);
}

static Affine intern_sum(Forms *forms, const Sum *sum)
{
    if (sum->failed)
        return (Affine){};
    if (sum->count == 0)
        return (Affine){&forms->empty, sum->constant};
    Form key = {.term_count = sum->count, .terms = sum->terms};
    Form *form = g_hash_table_lookup(forms->known, &key);
    if (!form) {
        form = ARENA_NEW(forms->arena, Form);
        form->term_count = sum->count;
        form->terms = arena_copy(forms->arena, sum->terms, sum->count, sizeof(Term));
        FOR_EACH (term, sum->terms, sum->count) {
            form->divisor = compute_gcd(form->divisor, get_magnitude(term->coefficient));
            for (int i = 0; i < MAX_FACTORS && term->factors[i]; i++)
                form->varies |= term->factors[i]->varies;
        }
        g_hash_table_add(forms->known, form);
    }
    return (Affine){form, sum->constant};
}

Affine affine_make_constant(Forms *forms, int64_t constant)
{
    return get_magnitude(constant) < MAX_MAGNITUDE ? (Affine){&forms->empty, constant} : (Affine){};
}

Affine affine_make_term(Forms *forms, const Atom *atom, int64_t coefficient)
{
    Sum sum = {};
    add_term(&sum, (Term){{atom}, 1}, coefficient);
    return intern_sum(forms, &sum);
}

Affine affine_add(Forms *forms, Affine a, Affine b, int64_t scale)
{
    if (!a.form || !b.form)
        return (Affine){};
    Sum sum = {};
    sum.constant = add_product(&sum, a.constant, b.constant, scale);
    if (b.form->term_count == 0 && !sum.failed)
        return (Affine){a.form, sum.constant};
    add_form(&sum, a.form, 1);
    add_form(&sum, b.form, scale);
    return intern_sum(forms, &sum);
}

static void add_term_product(Sum *sum, const Term *a, const Term *b)
{
    Term product = *a;
    for (int i = 0; i < MAX_FACTORS && b->factors[i]; i++) {
        if (product.factors[MAX_FACTORS - 1]) {
            sum->failed = true;
            return;
        }
        int at = MAX_FACTORS - 1;
        for (; at > 0 && (!product.factors[at - 1] ||
                          product.factors[at - 1]->number > b->factors[i]->number);
             at--)
            product.factors[at] = product.factors[at - 1];
        product.factors[at] = b->factors[i];
    }
    add_term(sum, product, b->coefficient);
}

Affine affine_multiply(Forms *forms, Affine a, Affine b)
{
    if (!a.form || !b.form)
        return (Affine){};
    Sum sum = {};
    sum.constant = add_product(&sum, 0, a.constant, b.constant);
    add_form(&sum, a.form, b.constant);
    add_form(&sum, b.form, a.constant);
    for (uint32_t i = 0; i < a.form->term_count; i++)
        for (uint32_t k = 0; k < b.form->term_count && !sum.failed; k++)
            add_term_product(&sum, &a.form->terms[i], &b.form->terms[k]);
    return intern_sum(forms, &sum);
}

Affine affine_divide(Forms *forms, Affine a, int64_t divisor)
{
    if (!a.form || a.form->divisor % (uint64_t)divisor != 0)
        return (Affine){};
    Sum sum = {.constant = a.constant / divisor - (a.constant % divisor < 0)};
    add_form(&sum, a.form, 1);
    for (uint32_t i = 0; i < sum.count; i++)
        sum.terms[i].coefficient /= divisor;
    return intern_sum(forms, &sum);
}

static double multiply_bounds(double a, double b)
{
    return a == 0 || b == 0 ? 0 : a * b; /* Zero times infinity is zero here. */
}

Range term_get_range(const Term *term, double coefficient)
{
    Range range = {coefficient, coefficient};
    for (int i = 0; i < MAX_FACTORS && term->factors[i]; i++) {
        Range by = term->factors[i]->range;
        double corners[] = {multiply_bounds(range.low, by.low), multiply_bounds(range.low, by.high),
                            multiply_bounds(range.high, by.low),
                            multiply_bounds(range.high, by.high)};
        range.low = MIN(MIN(corners[0], corners[1]), MIN(corners[2], corners[3]));
        range.high = MAX(MAX(corners[0], corners[1]), MAX(corners[2], corners[3]));
    }
    return range;
}

Range affine_get_range(Affine a)
{
    if (!a.form)
        return (Range){-INFINITY, INFINITY};
    Range range = {(double)a.constant, (double)a.constant};
    FOR_EACH (term, a.form->terms, a.form->term_count) {
        Range part = term_get_range(term, (double)term->coefficient);
        range.low += part.low;
        range.high += part.high;
    }
    return range;
}
