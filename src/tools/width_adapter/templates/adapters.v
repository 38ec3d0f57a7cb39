// Avalon-ST adapters between samples of @SAMPLE_BITS@ bits and link words of @LINK_BITS@ (scheme: @SCHEME@).
// Written by `stallcast link`. This is Verilog-2001. It has not been through Quartus.
//
// Bit order: samples form one stream, lowest bit first, in which each takes @SLOT_BITS@ bits. Each word
// holds the next @USED_BITS@ bits of the stream, from bit 0. All other bits are 0. The samples' port has
// the @PORT_BITS@ bits of the kernel's type.
//
// Both sides share one clock, and the ready latency is 0. A link with a clock of its own needs a
// dual-clock FIFO beyond the adapter. The reset is synchronous.

// While `flush` is high and no sample is offered, a partial word is filled with zeros and sent.
module @NAME@_pack (
    input wire clk, input wire reset, input wire flush,
    input wire [@PORT_BITS@-1:0] in_data, input wire in_valid, output wire in_ready,
    output reg [@LINK_BITS@-1:0] out_data, output wire out_valid, input wire out_ready
);
    reg [@SLOT_BITS@-1:0] slot;
    wire [@USED_BITS@-1:0] used;
    always @* begin
        slot = 0;
        slot[@SAMPLE_BITS@-1:0] = in_data[@SAMPLE_BITS@-1:0];
    end
    always @* begin
        out_data = 0;
        out_data[@USED_BITS@-1:0] = used;
    end
    @NAME@_regroup #(.IN(@SLOT_BITS@), .OUT(@USED_BITS@), .UNIT(@UNIT_BITS@)) gearbox (
        clk, reset, flush, slot, in_valid, in_ready, used, out_valid, out_ready);
endmodule

// The zeros of a flushed word come out as samples. Once the last real one has been taken, `restart`
// drops them, so that the next word starts a new stream.
module @NAME@_unpack (
    input wire clk, input wire reset, input wire restart,
    input wire [@LINK_BITS@-1:0] in_data, input wire in_valid, output wire in_ready,
    output reg [@PORT_BITS@-1:0] out_data, output wire out_valid, input wire out_ready
);
    wire [@SLOT_BITS@-1:0] slot;
    wire is_ready, is_valid;
    always @* begin
        out_data = 0;
        out_data[@SAMPLE_BITS@-1:0] = slot[@SAMPLE_BITS@-1:0];
    end
    assign in_ready = is_ready && !restart;
    assign out_valid = is_valid && !restart;
    @NAME@_regroup #(.IN(@USED_BITS@), .OUT(@SLOT_BITS@), .UNIT(@UNIT_BITS@)) gearbox (
        clk, reset || restart, 1'b0, in_data[@USED_BITS@-1:0], in_valid, is_ready,
        slot, is_valid, out_ready);
endmodule

// A register moves by one narrow item in each step. It meets the wide side when `phase` is negative,
// at one of NARROW fixed offsets. UNIT is the greatest common divisor of the two widths.
module @NAME@_regroup #(parameter IN = 1, parameter OUT = 1, parameter UNIT = 1) (
    input wire clk, input wire reset, input wire flush,
    input wire [IN-1:0] in_data, input wire in_valid, output wire in_ready,
    output reg [OUT-1:0] out_data, output reg out_valid, input wire out_ready
);
    localparam integer NARROW = (IN < OUT ? IN : OUT) / UNIT, WIDE = (IN < OUT ? OUT : IN) / UNIT;
    localparam integer SIZE = IN + OUT - UNIT, TOP = $clog2(WIDE + 1);
    localparam integer EMPTY = IN <= OUT ? WIDE - NARROW - 1 : -NARROW, WRAP = WIDE - NARROW;

    reg [SIZE-1:0] held, incoming;
    reg [TOP:0] phase;
    wire meets = phase[TOP], is_empty = phase == EMPTY[TOP:0];
    wire [TOP:0] offset = phase + NARROW[TOP:0];
    wire [TOP:0] next_phase = meets ? phase + WRAP[TOP:0] : phase - NARROW[TOP:0];
    wire can_output = !out_valid || out_ready;

    // Each octal digit of the offset chooses among eight constant shifts.
    function [SIZE-1:0] moved(input [SIZE-1:0] bits, input [TOP:0] by, input up);
        integer weight, k;
        reg [SIZE-1:0] source;
        reg [TOP+3:0] digits;
        begin
            moved = bits;
            digits = {3'b0, by};
            for (weight = 1; weight < NARROW; weight = weight * 8) begin
                source = moved;
                for (k = 1; k < 8; k = k + 1)
                    if (k * weight < NARROW && digits[2:0] == k[2:0])
                        moved = up ? source << k * weight * UNIT : source >> k * weight * UNIT;
                digits = digits >> 3;
            end
        end
    endfunction

    always @* begin
        incoming = 0;
        if (in_valid && in_ready)
            incoming[IN-1:0] = in_data;
    end

    generate
        if (IN <= OUT) begin : gather
            reg is_full, is_flushing;
            reg [TOP:0] full_offset;
            wire can_step = !is_full || can_output;
            wire fills = is_flushing || (flush && !in_valid && !is_empty);
            wire steps = can_step && (in_valid || fills);
            wire [SIZE-1:0] word = moved(held, full_offset, 1'b0);
            assign in_ready = can_step && !is_flushing;
            always @(posedge clk) begin
                if (can_output) begin
                    out_data <= word[OUT-1:0];
                    out_valid <= is_full;
                    is_full <= 1'b0;
                end
                if (steps) begin
                    held <= held >> IN | incoming << SIZE - IN;
                    phase <= fills && meets ? EMPTY[TOP:0] : next_phase;
                    full_offset <= offset;
                    is_full <= meets;
                    is_flushing <= fills && !meets;
                end
                if (reset) begin
                    phase <= EMPTY[TOP:0];
                    {out_valid, is_full, is_flushing} <= 3'b0;
                end
            end
        end else begin : scatter
            wire fills = meets && flush && !in_valid && !is_empty;
            wire steps = !meets || in_valid || fills;
            wire [SIZE-1:0] joined = held | moved(incoming, offset, 1'b1);
            assign in_ready = meets && can_output;
            always @(posedge clk) begin
                if (can_output) begin
                    out_data <= joined[OUT-1:0];
                    out_valid <= steps;
                end
                if (can_output && steps) begin
                    held <= joined >> OUT;
                    phase <= fills ? EMPTY[TOP:0] : next_phase;
                end
                if (reset) begin
                    held <= 0;
                    phase <= EMPTY[TOP:0];
                    out_valid <= 1'b0;
                end
            end
        end
    endgenerate
endmodule
