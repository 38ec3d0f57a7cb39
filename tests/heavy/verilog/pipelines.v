// Pipelined loops and the FIFOs between them, as registers and handshakes. They carry no data.

// A value can be read in the cycle after it was written, and its slot is free in the cycle after
// it was read.
module fifo #(parameter DEPTH = 2) (
    input wire clk, input wire write, output wire has_free_slot, input wire read, output wire has_value
);
    integer occupancy = 0;
    assign has_free_slot = occupancy < DEPTH;
    assign has_value = occupancy > 0;
    always @(posedge clk)
        occupancy <= occupancy + (write ? 1 : 0) - (read ? 1 : 0);
endmodule

// Stands before whatever can stall, so that the stall goes upstream from a register.
module staging (
    input wire clk, input wire in_valid, output wire in_ready, output wire out_valid,
    input wire out_ready
);
    reg is_held = 0;
    assign in_ready = !is_held;
    assign out_valid = is_held || in_valid;
    always @(posedge clk)
        is_held <= out_valid && !out_ready;
endmodule

// A loop starts an iteration at most every II cycles. That reads at once, passes LATENCY registers
// and then writes. A stalled register holds back only the full ones behind it.
module loop #(parameter TRIPS = 1, parameter II = 1, parameter LATENCY = 1, parameter READS = 1) (
    input wire clk, input wire has_value, output wire read, input wire has_free_slot, output wire write,
    output integer last_write
);
    reg [LATENCY:1] full = 0;
    reg [LATENCY+1:1] is_free;
    reg has_read = 0; // The waiting iteration has its value already.
    integer now = 0, started = 0, rest = 0, i, k;
    wire is_due = started < TRIPS && rest == 0;
    wire may_start, wants_read, may_end, wants_write;
    staging before_read (clk, is_due, may_start, wants_read, (has_read || has_value) && is_free[1]);
    staging before_write (clk, full[LATENCY], may_end, wants_write, has_free_slot);
    always @* begin
        is_free[LATENCY+1] = may_end;
        for (k = LATENCY; k >= 1; k = k - 1)
            is_free[k] = !full[k] || is_free[k+1];
    end
    assign read = wants_read && has_value && !has_read;
    wire enters = (READS ? read || has_read : is_due) && is_free[1];
    wire starts = READS ? is_due && may_start : enters;
    assign write = wants_write && has_free_slot;
    always @(posedge clk) begin
        now <= now + 1;
        started <= started + (starts ? 1 : 0);
        rest <= starts ? II - 1 : rest > 0 ? rest - 1 : 0;
        if (is_free[1])
            full[1] <= enters;
        has_read <= (read || has_read) && !enters;
        for (i = 2; i <= LATENCY; i = i + 1)
            if (is_free[i])
                full[i] <= full[i-1];
        if (write)
            last_write <= now;
    end
endmodule

// Three loops in a row. Prints the cycle in which the last iteration of each ends.
module chain #(
    parameter TRIPS = 1, II0 = 1, LATENCY0 = 1, DEPTH0 = 2, II1 = 1, LATENCY1 = 1, DEPTH1 = 2,
    II2 = 1, LATENCY2 = 1
) (input wire clk, input wire report);
    wire write0, room0, read0, value0, write1, room1, read1, value1, unused0, unused1;
    integer end0, end1, end2;
    loop #(TRIPS, II0, LATENCY0, 0) first (clk, 1'b1, unused0, room0, write0, end0);
    fifo #(DEPTH0) early (clk, write0, room0, read0, value0);
    loop #(TRIPS, II1, LATENCY1) second (clk, value0, read0, room1, write1, end1);
    fifo #(DEPTH1) late (clk, write1, room1, read1, value1);
    loop #(TRIPS, II2, LATENCY2) third (clk, value1, read1, 1'b1, unused1, end2);
    always @(posedge report)
        $display("%m %0d %0d %0d", end0, end1, end2);
endmodule
