<?xml version="1.0"?>
<board version="19.1" name="hbm_card">
<device device_model="1sm21bhu2f53e2vgs1_dm.xml"><used_resources><alms num="1000"/><ffs num="1000"/><dsps num="0"/><rams num="10"/></used_resources></device>
<global_mem name="HBM0" max_bandwidth="12800" interleaved_bytes="512" config_addr="0x100" default="1"><interface name="board" port="kernel_slave_0" type="slave" width="256" maxburst="16" address="0x0" size="0x10000000" latency="800"/></global_mem>
<global_mem name="HBM1" max_bandwidth="12800" interleaved_bytes="512" config_addr="0x100" ><interface name="board" port="kernel_slave_1" type="slave" width="256" maxburst="16" address="0x10000000" size="0x10000000" latency="800"/></global_mem>
<global_mem name="HBM2" max_bandwidth="12800" interleaved_bytes="512" config_addr="0x100" ><interface name="board" port="kernel_slave_2" type="slave" width="256" maxburst="16" address="0x20000000" size="0x10000000" latency="800"/></global_mem>
<global_mem name="HBM3" max_bandwidth="12800" interleaved_bytes="512" config_addr="0x100" ><interface name="board" port="kernel_slave_3" type="slave" width="256" maxburst="16" address="0x30000000" size="0x10000000" latency="800"/></global_mem>
</board>
