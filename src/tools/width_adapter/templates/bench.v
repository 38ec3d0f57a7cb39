// Sends two streams of random samples through @NAME@_pack, a link and @NAME@_unpack, with random stalls
// at all three. It checks each word and each sample, and prints PASS or FAIL. With Verilator 5:
//     $ verilator --binary @NAME@_tb.v @NAME@.v && obj_dir/V@NAME@_tb
module @NAME@_tb #(
    parameter COUNT = 1001,   // Samples in each stream.
    parameter SEED = 1,
    parameter STALL_PCT = 30,
    parameter LINK_PCT = 100, // The link's rate, as a share of the clock.
    parameter SHOW = 0,       // Prints the samples and words of the first stream.
    parameter FINISH = 1
);
    localparam SAMPLE = @SAMPLE_BITS@, SLOT = @SLOT_BITS@, USED = @USED_BITS@;
    localparam LINK = @LINK_BITS@, PORT = @PORT_BITS@;
    localparam WORDS = (COUNT * SLOT + USED - 1) / USED;
    localparam TIMEOUT = 1000 * (COUNT + WORDS);

    reg clk = 0, reset = 1, restart = 0, done = 0;
    reg in_valid = 0, link_open = 0, out_ready = 0;
    reg [PORT-1:0] samples[0:COUNT-1];
    reg [LINK-1:0] words[0:WORDS-1];
    reg [PORT-1:0] mask;
    reg [31:0] state = SEED;
    integer stream = 0, sent = 0, carried = 0, delivered = 0, received = 0;
    integer cycles = 0, credit = 0, errors = 0, i, at;

    // The link has capacity for a whole stream, so its two ends stall apart.
    reg [LINK-1:0] link[0:WORDS-1];
    wire [LINK-1:0] word;
    wire [PORT-1:0] sample;
    wire in_ready, word_valid, word_ready, out_valid;
    wire link_ready = link_open && credit >= 100;

    @NAME@_pack pack (clk, reset, sent == COUNT, samples[sent % COUNT], in_valid, in_ready,
                      word, word_valid, link_ready);
    @NAME@_unpack unpack (clk, reset, restart, link[delivered % WORDS], delivered < carried,
                          word_ready, sample, out_valid, out_ready && received < COUNT);

    function [31:0] shuffled(input [31:0] x);
        begin
            shuffled = x ^ x << 13;
            shuffled = shuffled ^ shuffled >> 17;
            shuffled = shuffled ^ shuffled << 5;
        end
    endfunction

    // The spare bits of the port are random too. The words follow from the bit order, bit by bit.
    initial begin
        for (i = 0; i < PORT; i = i + 1)
            mask[i] = i < SAMPLE;
        for (i = 0; i < WORDS; i = i + 1)
            words[i] = 0;
        for (i = 0; i < COUNT * PORT; i = i + 1) begin
            state = shuffled(state);
            samples[i / PORT][i % PORT] = state[7];
            at = i / PORT * SLOT + i % PORT;
            if (i % PORT < SAMPLE)
                words[at / USED][at % USED] = state[7];
        end
        while (!done)
            #1 clk = !clk;
        if (FINISH)
            $finish;
    end

    wire takes = in_valid && in_ready && !reset, carries = word_valid && link_ready && !reset;
    always @(posedge clk) begin
        reset <= 0;
        restart <= 0;
        state <= shuffled(state);
        cycles <= cycles + 1;
        in_valid <= state % 100 + STALL_PCT < 100 && sent + (takes ? 1 : 0) < COUNT;
        link_open <= state / 100 % 100 + STALL_PCT < 100;
        out_ready <= state / 10000 % 100 + STALL_PCT < 100;
        credit <= (credit < 400 ? credit + LINK_PCT : credit) - (carries ? 100 : 0);
        if (takes) begin
            if (SHOW && stream == 0)
                $display("%m sample %h", samples[sent]);
            sent <= sent + 1;
        end
        if (carries) begin
            if (SHOW && stream == 0)
                $display("%m word %h", word);
            if (carried >= WORDS || word !== words[carried])
                errors <= errors + 1;
            link[carried % WORDS] <= word;
            carried <= carried + 1;
        end
        if (delivered < carried && word_ready)
            delivered <= delivered + 1;
        if (out_valid && out_ready && received < COUNT && !reset) begin
            if (sample !== (samples[received] & mask))
                errors <= errors + 1;
            received <= received + 1;
        end
        if (received == COUNT && stream == 0) begin
            restart <= 1;
            stream <= 1;
            {sent, carried, delivered, received} <= 0;
        end else if (received == COUNT || cycles == TIMEOUT) begin
            $display("%m %s: %0d samples in %0d cycles, %0d errors",
                     errors == 0 && received == COUNT ? "PASS" : "FAIL", stream * COUNT + received,
                     cycles, errors);
            done <= 1;
        end
    end
endmodule
