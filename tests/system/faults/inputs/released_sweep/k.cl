kernel void k(global int *b) { b[0] = V; }
