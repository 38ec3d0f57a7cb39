/* Hosts' Makefiles look for this file in the vendor's SDK. It is the system's own, with the bank
 * flags that the vendor's has. */
#pragma GCC system_header
#if !defined(CL_TARGET_OPENCL_VERSION) && !defined(CL_HPP_TARGET_OPENCL_VERSION)
#define CL_TARGET_OPENCL_VERSION 300 /* The default, without the message. */
#endif
#include_next <CL/opencl.h>

#include <CL/cl_ext_intelfpga.h>
