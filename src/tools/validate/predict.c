#include "tools/validate/predict.h"

#include <math.h>
#include <string.h>

#include "tools/validate/columns.h"
#include "tools/validate/formula.h"

constexpr size_t MAX_DIAGNOSTICS_PER_LEVEL = 12;

/* The parameters of row_predictor. */
typedef struct {
    CsvTable header; /* Without its rows. */
    CsvTableRow row; /* Only its cells. */
    const char *const *arguments;
    size_t argument_count;
    bool is_timed;
    double launch_overhead_ms;
    BoardSet boards;
} RowRequest;

typedef struct {
    Evaluation evaluation;
    bool is_timed;
    double formula_ms;
    uint32_t launch_phases;
} BoardResult;

/* The details of row_predictor. Both arrays are empty if the row could not be built. */
typedef struct {
    BoardResult *boards;
    bool *is_column_unused;
    size_t board_count, column_count;
} RowResult;

static const Schema values_schema =
    STRUCT_SCHEMA(Values, STRUCT_FIELD(Values, of, SCALAR_SCHEMA(0.0)));
static const Schema request_schema =
    STRUCT_SCHEMA(RowRequest, FIELDS(RowRequest, is_timed, launch_overhead_ms),
                  SCALAR_ARRAY(RowRequest, header.columns, header.column_count),
                  SCALAR_ARRAY(RowRequest, header.headers, header.column_count),
                  SCALAR_ARRAY(RowRequest, header.is_measurement, header.column_count),
                  SCALAR_ARRAY(RowRequest, row.cells, header.column_count),
                  SCALAR_ARRAY(RowRequest, arguments, argument_count),
                  STRUCT_ARRAY(RowRequest, boards.values, boards.count, &values_schema));
static const Schema board_result_schema =
    STRUCT_SCHEMA(BoardResult, FIELDS(BoardResult, is_timed, formula_ms, launch_phases),
                  STRUCT_FIELD(BoardResult, evaluation, &evaluation_schema));
static const Schema result_schema =
    STRUCT_SCHEMA(RowResult, STRUCT_ARRAY(RowResult, boards, board_count, &board_result_schema),
                  SCALAR_ARRAY(RowResult, is_column_unused, column_count));

/* `run` is a copy, so that each board starts from the evaluation of the build. */
static BoardResult simulate_on_board(VariantRun run, const Board *board)
{
    simulation_set_board(run.simulation, board);
    variant_simulate(&run);
    Evaluation evaluation = {run.evaluation.status, run.evaluation.reason,
                             .timing = run.evaluation.timing};
    if (evaluation.status != VARIANT_OK)
        return (BoardResult){.evaluation = evaluation};
    evaluation.timing.bottleneck_text = NULL; /* The next simulation frees it. */
    double phases = board->launch_overhead_ms > 0
                        ? run.result->launch_overhead_ms / board->launch_overhead_ms
                        : 1;
    return (BoardResult){evaluation, true, formula_predict_ms(run.result),
                         (uint32_t)lround(phases)};
}

static void evaluate_row(VariantRun *run, const void *data, void *details)
{
    const RowRequest *request = data;
    size_t column_count = request->header.column_count, board_count = MAX(request->boards.count, 1);
    bool *is_unused = ARENA_ARRAY(run->arena, bool, column_count);
    if (!variant_adopt_simulation(
            run, columns_build_row(run->arena, &run->variant->request, &request->header,
                                   &request->row, request->arguments, is_unused, run->diags)))
        return;
    BoardResult *results = ARENA_ARRAY(run->arena, BoardResult, board_count);
    *(RowResult *)details = (RowResult){results, is_unused, board_count, column_count};
    const Board original = *simulation_get_built(run->simulation)->board;
    for (size_t b = 0; request->is_timed && b < board_count; b++) {
        Board board = request->boards.count > 0
                          ? parameters_apply(run->arena, &original, &request->boards.values[b])
                          : original;
        if (!isnan(request->launch_overhead_ms))
            board.launch_overhead_ms = request->launch_overhead_ms;
        results[b] = simulate_on_board(*run, &board);
    }
}

const Evaluator row_predictor = {"predict_row", &request_schema, &result_schema, evaluate_row};

static bool uses_measured_clock(const Predictor *predictor, const CsvTableRow *row)
{
    return !predictor->predicts_clock && !isnan(row->measured[MEASURE_CLOCK]);
}

/* Returns the reason why the cells of `row` do not make a valid command line, or NULL. */
static const char *make_variant(Arena *arena, const Predictor *predictor, const CsvTableRow *row,
                                RowRequest row_request, Variant *variant)
{
    g_autoptr(Diagnostics) diags = diag_new(); /* The command line has already given these notes. */
    const SimulationRequest *request =
        predictor->make_request(predictor->context, arena, row, diags);
    for (size_t i = 0; !request; i++)
        if (diag_get_item(diags, i)->level == DIAG_ERROR)
            return arena_adopt(arena, diag_format(diag_get_item(diags, i)), g_free);
    *variant = variant_from_request(arena, request);
    variant->request.skip_built_clock = variant->request.reports_clock = true;
    variant->request.run.sample = !predictor->times_in_full;
    if (uses_measured_clock(predictor, row))
        variant->request.run.clock_mhz = row->measured[MEASURE_CLOCK];
    row_request.row = *row;
    row_request.is_timed = !predictor->builds_only && !isnan(row->measured[MEASURE_TIME]);
    variant->parameters = arena_copy(arena, &row_request, 1, sizeof row_request);
    return NULL;
}

/* Returns one Evaluation for each row, or NULL if the service fails. */
static const Evaluation *evaluate_rows(Arena *arena, const Predictor *predictor, Rows rows,
                                       RowRequest row_request, Diagnostics *diags)
{
    g_autoptr(Arena) scratch = arena_new();
    Evaluation *evaluations = ARENA_ARRAY(arena, Evaluation, rows.count);
    Variant *variants = ARENA_ARRAY(scratch, Variant, rows.count);
    VariantBatch batch = {variants, .evaluator = &row_predictor, .stage = row_request.boards.stage};
    for (size_t r = 0; r < rows.count; r++) {
        const char *reason =
            make_variant(scratch, predictor, rows.items[r], row_request, &variants[batch.count]);
        evaluations[r] = (Evaluation){VARIANT_INVALID, arena_strdup(arena, reason),
                                      .details = ARENA_NEW(arena, RowResult)};
        batch.count += !reason;
    }
    const Evaluation *next = service_evaluate(predictor->service, arena, batch, diags);
    for (size_t r = 0; next && r < rows.count; r++)
        if (!evaluations[r].reason)
            evaluations[r] = *next++;
    return next ? evaluations : NULL;
}

/* `board` is NULL if the row was not built. */
static Prediction make_prediction(const Evaluation *row, const BoardResult *board)
{
    static const RowStatus statuses[] = {[VARIANT_OK] = ROW_OK,
                                         [VARIANT_INVALID] = ROW_ERROR,
                                         [VARIANT_DEADLOCK] = ROW_DEADLOCK,
                                         [VARIANT_FAULT] = ROW_FAULT,
                                         [VARIANT_LIMIT] = ROW_LIMIT,
                                         [VARIANT_OVERRUN] = ROW_OVERRUN,
                                         [VARIANT_WRONG_OUTPUT] = ROW_WRONG_OUTPUT,
                                         [VARIANT_CRASH] = ROW_CRASH};
    RowStatus status = statuses[board ? MIN(board->evaluation.status, VARIANT_CRASH) : row->status];
    Prediction prediction = {
        status, {NAN, NAN, NAN, NAN, NAN}, NAN, NAN, NAN, NAN, NAN, 0, NAN, NAN, -1};
    if (!board)
        return prediction;
    prediction.clock_mhz = row->clock_mhz;
    prediction.metrics[MEASURE_CLOCK] = row->predicted_clock.mhz;
    prediction.clock_low_mhz = row->predicted_clock.low_mhz;
    prediction.clock_high_mhz = row->predicted_clock.high_mhz;
    if (!isnan(row->utilization)) {
        prediction.metrics[MEASURE_ALMS] = round(row->area.alms);
        prediction.metrics[MEASURE_RAM_BLOCKS] = round(row->area.ram_blocks);
        prediction.metrics[MEASURE_DSP_BLOCKS] = round(row->area.dsp_blocks);
    }
    if (!board->is_timed)
        return prediction;
    const VariantTiming *timing = &board->evaluation.timing;
    prediction.launch_overhead_ms = timing->launch_overhead_ms;
    prediction.launch_phases = board->launch_phases;
    prediction.cycles = (double)timing->cycles;
    prediction.metrics[MEASURE_TIME] =
        prediction.cycles / row->clock_mhz / 1e3 + timing->launch_overhead_ms;
    prediction.formula_ms = board->formula_ms + timing->launch_overhead_ms;
    prediction.sample_error_pct = timing->sample_error_pct;
    prediction.bottleneck = (int32_t)(timing->bottleneck_kind % CAUSE_COUNT);
    return prediction;
}

static ValidatedRow make_validated_row(Arena *arena, const Predictor *predictor,
                                       const CsvTableRow *row, const Evaluation *evaluation,
                                       size_t board_index)
{
    const RowResult *details = evaluation->details;
    const BoardResult *board =
        board_index < details->board_count ? &details->boards[board_index] : NULL;
    ValidatedRow result = {
        .number = row->number,
        .cells = row->cells,
        .aoc_version = arena_strdup(arena, evaluation->aoc_version),
        .predicted = make_prediction(evaluation, board),
        .at_measured_clock = uses_measured_clock(predictor, row),
        .reason = arena_strdup(arena, (board ? &board->evaluation : evaluation)->reason)};
    memcpy(result.measured, row->measured, sizeof row->measured);
    return result;
}

/* A diagnostic that one or more rows have in common. */
typedef struct {
    DiagLevel level;
    const char *text;
    uint32_t first_row;
    size_t row_count;
} SharedDiagnostic;

static int compare_row_counts(const void *first, const void *second)
{
    const SharedDiagnostic *a = *(SharedDiagnostic *const *)first,
                           *b = *(SharedDiagnostic *const *)second;
    return (a->row_count < b->row_count) - (a->row_count > b->row_count);
}

/* The most frequent come first. Errors are omitted, since they are the reasons of their rows. */
static GPtrArray *merge_diagnostics(Arena *arena, Rows rows, const Evaluation *evaluations)
{
    g_autoptr(GHashTable) by_text = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *merged = arena_new_list(arena);
    for (size_t r = 0; r < rows.count; r++)
        FOR_EACH (diagnostic, evaluations[r].diagnostics, evaluations[r].diagnostic_count) {
            if (diagnostic->level == DIAG_ERROR || diagnostic->level > DIAG_NOTE)
                continue;
            char *text = arena_adopt(arena, diag_format(diagnostic), g_free);
            SharedDiagnostic *shared = g_hash_table_lookup(by_text, text);
            if (!shared) {
                shared = ARENA_NEW(arena, SharedDiagnostic);
                *shared = (SharedDiagnostic){diagnostic->level, text, rows.items[r]->number, 0};
                g_hash_table_insert(by_text, text, shared);
                g_ptr_array_add(merged, shared);
            }
            shared->row_count++;
        }
    g_ptr_array_sort(merged, compare_row_counts); /* The sort is stable. */
    return merged;
}

static void report_diagnostics(const GPtrArray *merged, size_t row_count, Diagnostics *diags)
{
    size_t counts[DIAG_NOTE + 1] = {};
    FOR_EACH_IN_LIST (const SharedDiagnostic, shared, merged) {
        if (++counts[shared->level] > MAX_DIAGNOSTICS_PER_LEVEL)
            continue;
        if (shared->row_count == row_count)
            diag_add(diags, shared->level, NO_LOCATION, "%s", shared->text);
        else if (shared->row_count == 1)
            diag_add(diags, shared->level, NO_LOCATION, "%s (row %u)", shared->text,
                     shared->first_row);
        else
            diag_add(diags, shared->level, NO_LOCATION, "%s (row %u and %zu more)", shared->text,
                     shared->first_row, shared->row_count - 1);
    }
    for (DiagLevel level = DIAG_WARNING; level <= DIAG_NOTE; level++)
        if (counts[level] > MAX_DIAGNOSTICS_PER_LEVEL)
            diag_add(diags, level, NO_LOCATION,
                     "%zu less frequent messages are omitted; `sim` lists those of a design",
                     counts[level] - MAX_DIAGNOSTICS_PER_LEVEL);
}

/* Whether some row was built, and no such row uses the column. */
static bool is_column_unused(const Evaluation *evaluations, size_t row_count, size_t column)
{
    bool has_built_row = false;
    for (size_t r = 0; r < row_count; r++) {
        const RowResult *details = evaluations[r].details;
        if (column < details->column_count && !details->is_column_unused[column])
            return false;
        has_built_row |= column < details->column_count;
    }
    return has_built_row;
}

static bool is_in_filter(const char *filter, const char *column)
{
    g_autofree char *escaped = g_regex_escape_string(column, -1);
    g_autofree char *pattern = g_strdup_printf("\\b%s\\b", escaped);
    return filter && g_regex_match_simple(pattern, filter, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

static void warn_of_unused_columns(const Predictor *predictor, const Evaluation *evaluations,
                                   size_t row_count, Diagnostics *diags)
{
    const CsvTable *table = predictor->table;
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t c = 0; c < table->column_count; c++)
        if (is_column_unused(evaluations, row_count, c) &&
            !is_in_filter(predictor->row_filter, table->columns[c]))
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", table->columns[c]);
    if (names->len > 0)
        diag_warn(diags, LINE_LOCATION(table->path, 0),
                  "unused columns: %s. No option or source file names them, and the measurements "
                  "are time_ms, fmax_mhz, alms, ram_blocks and dsp_blocks",
                  names->str);
}

ValidatedRow *predict_rows(Arena *arena, const Predictor *predictor, Rows rows, BoardSet boards,
                           Diagnostics *diags)
{
    g_autoptr(Arena) scratch = arena_new();
    RowRequest row_request = {.header = *predictor->table,
                              .arguments = predictor->arguments,
                              .argument_count = predictor->argument_count,
                              .launch_overhead_ms = predictor->launch_overhead_ms,
                              .boards = boards};
    const Evaluation *evaluations = evaluate_rows(scratch, predictor, rows, row_request, diags);
    if (!evaluations)
        return NULL;
    size_t board_count = MAX(boards.count, 1);
    ValidatedRow *results = ARENA_ARRAY(arena, ValidatedRow, rows.count * board_count);
    for (size_t r = 0; r < rows.count; r++)
        for (size_t b = 0; b < board_count; b++)
            results[b * rows.count + r] =
                make_validated_row(arena, predictor, rows.items[r], &evaluations[r], b);
    warn_of_unused_columns(predictor, evaluations, rows.count, diags);
    report_diagnostics(merge_diagnostics(scratch, rows, evaluations), rows.count, diags);
    return results;
}
