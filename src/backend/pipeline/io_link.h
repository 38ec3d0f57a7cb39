/* The external side of an I/O channel: a link with its own rate and latency, which leads to a file,
 * a loop-back input or a real-time endpoint.
 *
 * A real-time source starts when the kernel first requests a word, and a sink when its FIFO is half
 * full. Execution has run ahead with every word, so a loss is only recorded, and the run continues
 * as if the FIFO had been deep enough. */
#pragma once
#include "backend/pipeline/channel_fifo.h"
#include "model/launch.h"
#include "model/streams.h"

typedef struct Sim Sim;
typedef struct StallTracer StallTracer;

typedef struct IoLink {
    Sim *sim;
    LinkResult result; /* Partial until link_report. */
    Channel *peer;
    uint64_t input_elements;
    uint64_t sent;         /* Elements of an output whose departure cycle is known. */
    uint64_t period, free; /* In 65536ths of a cycle. */
    Cycle latency_cycles;
    Cycle first_cycle, last_cycle; /* The kernel's first and latest transfers. */
    Cycle last_request_cycle;

    /* For a real-time endpoint. */
    double need_cycles; /* Between elements; else 0. */
    Cycle start;        /* NEVER until the endpoint starts. */
    double min_slack_cycles;
    double min_lag_cycles;
    uint64_t min_lag_element; /* The latest element with nearly that lag. */
    StallTracer *stall_tracer;
} IoLink;

/* Sets the channel's `link`. */
void link_init(Channel *channel, Sim *sim);
/* Once all channels exist: joins loop-backs, and starts the inputs. */
void link_connect(Channel *channel);

/* Call it when the kernel requests an element of an input. */
void link_request_element(Channel *channel, Cycle now);
/* Call these after the kernel has read or written an element. */
void link_handle_read(Channel *channel, Cycle now);
void link_handle_write(Channel *channel, Cycle now);

/* Returns whether `channel` is an I/O channel whose input has been read completely. */
bool link_is_exhausted(const Channel *channel);

/* Fills in the links of a result that is otherwise complete, its bottleneck if a link is
 * saturated, and its status if a word was lost. */
void link_report(Sim *sim, Result *result);
