#include "clients/driver/api/platform.h"

#include <CL/cl_ext_intelfpga.h>

#include "clients/driver/lifecycle.h"
#include "clients/driver/lock.h"
#include "clients/driver/process.h"
#include "model/board_memory.h"

#define INTEL "Intel(R) Corporation"
#define VERSION "OpenCL 1.2 stallcast " STALLCAST_VERSION
#define EXTENSIONS                                                                                 \
    "cl_khr_icd cl_khr_fp64 cl_khr_byte_addressable_store cl_khr_global_int32_base_atomics "       \
    "cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics "                        \
    "cl_khr_local_int32_extended_atomics cl_khr_int64_base_atomics cl_khr_int64_extended_atomics " \
    "cl_intel_channels cl_altera_channels cl_intel_create_buffer_with_properties "                 \
    "cl_intel_mem_channel_property"

/* Hosts search for one of these names, or for a substring. */
static const char *const platform_names[][2] = {
    {"Intel(R) FPGA SDK for OpenCL(TM)", INTEL},
    {"Altera SDK for OpenCL", "Altera Corporation"},
    {"Intel(R) FPGA Emulation Platform for OpenCL(TM)", INTEL},
};

static cl_platform_id platforms[G_N_ELEMENTS(platform_names)];
static cl_uint platform_count;

static void add_platform(const char *name, const char *vendor)
{
    cl_platform_id platform = object_new(OBJECT_PLATFORM, sizeof *platform, NULL);
    platform->name = name;
    platform->vendor = vendor;
    platform->device = object_new(OBJECT_DEVICE, sizeof *platform->device, NULL);
    platform->device->platform = platform;
    platforms[platform_count++] = platform;
}

cl_platform_id platform_get_default(void)
{
    if (platform_count > 0 || !lifecycle_start())
        return platforms[0];
    if (process.options.platform)
        add_platform(process.options.platform, INTEL);
    for (size_t i = 0; !process.options.platform && i < G_N_ELEMENTS(platform_names); i++)
        add_platform(platform_names[i][0], platform_names[i][1]);
    return platforms[0];
}

cl_int platform_match_type(cl_device_type type)
{
    const cl_device_type own_types = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_ACCELERATOR;
    const cl_device_type known =
        own_types | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_CUSTOM;
    if (type == 0 || (type & ~known && (uint32_t)type != CL_DEVICE_TYPE_ALL))
        return CL_INVALID_DEVICE_TYPE;
    return type & own_types ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

cl_int clGetPlatformIDs(cl_uint capacity, cl_platform_id *list, cl_uint *count)
{
    LOCKED();
    if (list ? capacity == 0 : !count)
        return CL_INVALID_VALUE;
    bool found = platform_get_default();
    for (cl_uint i = 0; list && i < MIN(capacity, platform_count); i++)
        list[i] = platforms[i];
    if (count)
        *count = platform_count;
    return found ? CL_SUCCESS : CL_PLATFORM_NOT_FOUND_KHR;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t capacity,
                         void *value, size_t *bytes)
{
    LOCKED();
    platform = platform ? platform : platform_get_default();
    if (!object_has_kind(platform, OBJECT_PLATFORM))
        return CL_INVALID_PLATFORM;
    const char *text = name == CL_PLATFORM_PROFILE          ? "FULL_PROFILE"
                       : name == CL_PLATFORM_VERSION        ? VERSION
                       : name == CL_PLATFORM_NAME           ? platform->name
                       : name == CL_PLATFORM_VENDOR         ? platform->vendor
                       : name == CL_PLATFORM_EXTENSIONS     ? EXTENSIONS
                       : name == CL_PLATFORM_ICD_SUFFIX_KHR ? "Stallcast"
                                                            : NULL;
    return text ? query_write_text((Query){capacity, value, bytes}, text) : CL_INVALID_VALUE;
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                      cl_device_id *devices, cl_uint *count)
{
    LOCKED();
    platform = platform ? platform : platform_get_default();
    if (!object_has_kind(platform, OBJECT_PLATFORM))
        return CL_INVALID_PLATFORM;
    if (devices ? capacity == 0 : !count)
        return CL_INVALID_VALUE;
    cl_int status = platform_match_type(type);
    if (devices && status == CL_SUCCESS)
        devices[0] = platform->device;
    if (count)
        *count = status == CL_SUCCESS;
    return status;
}

#define NUMBER(name, Type, value) {name, sizeof(Type), value, NULL}
#define TEXT(name, text) {name, 0, 0, text}
#define WIDTHS(type, lanes)                                          \
    NUMBER(CL_DEVICE_PREFERRED_VECTOR_WIDTH_##type, cl_uint, lanes), \
        NUMBER(CL_DEVICE_NATIVE_VECTOR_WIDTH_##type, cl_uint, lanes)

/* The properties that are independent of the board, with the values of Intel's runtime if any. */
static const struct {
    cl_device_info name;
    size_t bytes;
    uint64_t number;
    const char *text;
} device_properties[] = {
    NUMBER(CL_DEVICE_TYPE, cl_device_type, CL_DEVICE_TYPE_ACCELERATOR),
    NUMBER(CL_DEVICE_VENDOR_ID, cl_uint, 0x1172),
    NUMBER(CL_DEVICE_MAX_COMPUTE_UNITS, cl_uint, 1),
    NUMBER(CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, cl_uint, 3),
    NUMBER(CL_DEVICE_MAX_WORK_GROUP_SIZE, size_t, MAX_GROUP_ITEMS),
    WIDTHS(CHAR, 4),
    WIDTHS(SHORT, 2),
    WIDTHS(INT, 1),
    WIDTHS(LONG, 1),
    WIDTHS(FLOAT, 1),
    WIDTHS(DOUBLE, 1),
    WIDTHS(HALF, 0),
    NUMBER(CL_DEVICE_MAX_CLOCK_FREQUENCY, cl_uint, 1000),
    NUMBER(CL_DEVICE_ADDRESS_BITS, cl_uint, 64),
    NUMBER(CL_DEVICE_IMAGE_SUPPORT, cl_bool, CL_FALSE),
    NUMBER(CL_DEVICE_MAX_READ_IMAGE_ARGS, cl_uint, 0),
    NUMBER(CL_DEVICE_MAX_WRITE_IMAGE_ARGS, cl_uint, 0),
    NUMBER(CL_DEVICE_IMAGE2D_MAX_WIDTH, size_t, 0),
    NUMBER(CL_DEVICE_IMAGE2D_MAX_HEIGHT, size_t, 0),
    NUMBER(CL_DEVICE_IMAGE3D_MAX_WIDTH, size_t, 0),
    NUMBER(CL_DEVICE_IMAGE3D_MAX_HEIGHT, size_t, 0),
    NUMBER(CL_DEVICE_IMAGE3D_MAX_DEPTH, size_t, 0),
    NUMBER(CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, size_t, 0),
    NUMBER(CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, size_t, 0),
    NUMBER(CL_DEVICE_MAX_SAMPLERS, cl_uint, 0),
    NUMBER(CL_DEVICE_MAX_PARAMETER_SIZE, size_t, 4096),
    NUMBER(CL_DEVICE_MEM_BASE_ADDR_ALIGN, cl_uint, UINT64_C(8) * SUB_BUFFER_ALIGNMENT_BYTES),
    NUMBER(CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE, cl_uint, SUB_BUFFER_ALIGNMENT_BYTES),
    NUMBER(CL_DEVICE_SINGLE_FP_CONFIG, cl_device_fp_config, CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN),
    NUMBER(CL_DEVICE_DOUBLE_FP_CONFIG, cl_device_fp_config,
           CL_FP_FMA | CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF |
               CL_FP_INF_NAN | CL_FP_DENORM),
    NUMBER(CL_DEVICE_HALF_FP_CONFIG, cl_device_fp_config, 0),
    NUMBER(CL_DEVICE_GLOBAL_MEM_CACHE_TYPE, cl_device_mem_cache_type, CL_READ_ONLY_CACHE),
    NUMBER(CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE, cl_uint, 64),
    NUMBER(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, cl_ulong, 32768),
    NUMBER(CL_DEVICE_MAX_CONSTANT_ARGS, cl_uint, 8),
    NUMBER(CL_DEVICE_LOCAL_MEM_TYPE, cl_device_local_mem_type, CL_LOCAL),
    NUMBER(CL_DEVICE_LOCAL_MEM_SIZE, cl_ulong, 32768),
    NUMBER(CL_DEVICE_ERROR_CORRECTION_SUPPORT, cl_bool, CL_FALSE),
    NUMBER(CL_DEVICE_PROFILING_TIMER_RESOLUTION, size_t, 1),
    NUMBER(CL_DEVICE_ENDIAN_LITTLE, cl_bool, CL_TRUE),
    NUMBER(CL_DEVICE_AVAILABLE, cl_bool, CL_TRUE),
    NUMBER(CL_DEVICE_COMPILER_AVAILABLE, cl_bool, CL_TRUE),
    NUMBER(CL_DEVICE_LINKER_AVAILABLE, cl_bool, CL_TRUE),
    NUMBER(CL_DEVICE_EXECUTION_CAPABILITIES, cl_device_exec_capabilities, CL_EXEC_KERNEL),
    NUMBER(CL_DEVICE_QUEUE_PROPERTIES, cl_command_queue_properties, QUEUE_PROPERTIES),
    NUMBER(CL_DEVICE_PRINTF_BUFFER_SIZE, size_t, 1 << 20),
    NUMBER(CL_DEVICE_PREFERRED_INTEROP_USER_SYNC, cl_bool, CL_TRUE),
    NUMBER(CL_DEVICE_PARENT_DEVICE, cl_device_id, 0),
    NUMBER(CL_DEVICE_PARTITION_MAX_SUB_DEVICES, cl_uint, 0),
    NUMBER(CL_DEVICE_PARTITION_PROPERTIES, cl_device_partition_property, 0),
    NUMBER(CL_DEVICE_PARTITION_AFFINITY_DOMAIN, cl_device_affinity_domain, 0),
    NUMBER(CL_DEVICE_PARTITION_TYPE, cl_device_partition_property, 0),
    NUMBER(CL_DEVICE_REFERENCE_COUNT, cl_uint, 1),
    NUMBER(CL_DEVICE_SVM_CAPABILITIES, cl_device_svm_capabilities, 0),
    NUMBER(CL_DEVICE_CORE_TEMPERATURE_INTELFPGA, cl_int, 0),
    TEXT(CL_DEVICE_VENDOR, "stallcast"),
    TEXT(CL_DRIVER_VERSION, STALLCAST_VERSION),
    TEXT(CL_DEVICE_PROFILE, "FULL_PROFILE"),
    TEXT(CL_DEVICE_VERSION, VERSION),
    TEXT(CL_DEVICE_OPENCL_C_VERSION, "OpenCL C 1.2 "),
    TEXT(CL_DEVICE_EXTENSIONS, EXTENSIONS),
    TEXT(CL_DEVICE_BUILT_IN_KERNELS, ""),
};

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t capacity, void *value,
                       size_t *bytes)
{
    LOCKED();
    if (!object_has_kind(device, OBJECT_DEVICE))
        return CL_INVALID_DEVICE;
    Query query = {capacity, value, bytes};
    FOR_EACH (property, device_properties, G_N_ELEMENTS(device_properties))
        if (property->name == name) /* A number's low bytes come first. */
            return property->text ? query_write_text(query, property->text)
                                  : query_write_bytes(query, &property->number, property->bytes);
    switch (name) {
    case CL_DEVICE_NAME: {
        /* Without --board, the name is unknown until a program is loaded. */
        g_autofree char *text =
            g_strdup_printf("%s : simulated by stallcast",
                            process.request->names_board ? process.board->name : "FPGA");
        return query_write_text(query, text);
    }
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
        return QUERY_VALUE(query, cl_bool, process.board->shares_host_memory);
    case CL_DEVICE_PLATFORM:
        return QUERY_VALUE(query, cl_platform_id, device->platform);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES:
        return query_write_bytes(
            query, (const size_t[]){MAX_GROUP_ITEMS, MAX_GROUP_ITEMS, MAX_GROUP_ITEMS},
            3 * sizeof(size_t));
    case CL_DEVICE_GLOBAL_MEM_SIZE:
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
        return QUERY_VALUE(query, cl_ulong, board_get_capacity_bytes(process.board));
    case CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE:
        return QUERY_VALUE(query, cl_ulong, board_get_capacity_bytes(process.board) / 4);
    default:
        return CL_INVALID_VALUE;
    }
}

/* A root device has no reference count. */
cl_int clRetainDevice(cl_device_id device)
{
    LOCKED();
    return object_has_kind(device, OBJECT_DEVICE) ? CL_SUCCESS : CL_INVALID_DEVICE;
}

cl_int clReleaseDevice(cl_device_id device)
{
    return clRetainDevice(device);
}

cl_int clCreateSubDevices(cl_device_id device,
                          [[maybe_unused]] const cl_device_partition_property *properties,
                          [[maybe_unused]] cl_uint capacity, [[maybe_unused]] cl_device_id *devices,
                          [[maybe_unused]] cl_uint *count)
{
    return clRetainDevice(device) == CL_SUCCESS ? CL_INVALID_VALUE : CL_INVALID_DEVICE;
}

cl_int clUnloadCompiler(void)
{
    return CL_SUCCESS;
}

cl_int clUnloadPlatformCompiler(cl_platform_id platform)
{
    LOCKED();
    return object_has_kind(platform, OBJECT_PLATFORM) ? CL_SUCCESS : CL_INVALID_PLATFORM;
}
