# Platform Designer's description of @NAME@_@VERB@, written by `stallcast link`.
# This file has not been through Quartus. Keep it beside @NAME@.v, on the IP search path.
package require -exact qsys 14.0

set_module_property NAME @NAME@_@VERB@
set_module_property VERSION 1.0
set_module_property DISPLAY_NAME "@VERB@: samples of @SAMPLE_BITS@ bits, words of @LINK_BITS@"

foreach kind {QUARTUS_SYNTH SIM_VERILOG} {
    add_fileset $kind $kind "" ""
    set_fileset_property $kind TOP_LEVEL @NAME@_@VERB@
    add_fileset_file @NAME@.v VERILOG PATH @NAME@.v
}

add_interface clock clock end
add_interface_port clock clk clk Input 1

add_interface reset reset end
set_interface_property reset associatedClock clock
set_interface_property reset synchronousEdges BOTH
add_interface_port reset reset reset Input 1

add_interface control conduit end
set_interface_property control associatedClock clock
add_interface_port control @CONTROL@ @CONTROL@ Input 1

foreach {side role width symbol with against} {
    in end @IN@ @IN_SYMBOL@ Input Output
    out start @OUT@ @OUT_SYMBOL@ Output Input
} {
    add_interface $side avalon_streaming $role
    set_interface_property $side associatedClock clock
    set_interface_property $side associatedReset reset
    set_interface_property $side dataBitsPerSymbol $symbol
    set_interface_property $side firstSymbolInHighOrderBits false
    set_interface_property $side readyLatency 0
    add_interface_port $side ${side}_data data $with $width
    add_interface_port $side ${side}_valid valid $with 1
    add_interface_port $side ${side}_ready ready $against 1
}
