#include "exec/jit.h"

#include <llvm-c/BitWriter.h>
#include <llvm-c/LLJIT.h>
#include <string.h>

#include "base/cache.h"
#include "exec/check_calls.h"
#include "exec/runtime.h"
#include "exec/split_blocks.h"

/* Above this size, optimized register allocation costs more time than a typical run gains. */
constexpr int MAX_OPTIMIZED_INSTRUCTIONS = 20000;

struct Jit {
    LLVMOrcLLJITRef orc;
    GString *session_errors;
};

static bool check_error(LLVMErrorRef error, const char *detail, Diagnostics *diags)
{
    if (!error)
        return true;
    char *message = LLVMGetErrorMessage(error);
    diag_fail(diags, NO_LOCATION, "the kernel could not be compiled for the host: %s",
              *detail ? detail : message);
    LLVMDisposeErrorMessage(message);
    return false;
}

static void record_session_error(void *context, LLVMErrorRef error)
{
    char *message = LLVMGetErrorMessage(error);
    g_string_append(context, message);
    LLVMDisposeErrorMessage(message);
}

static LLVMErrorRef define_functions(Jit *jit, const HostFunction *functions, size_t count)
{
    g_autoptr(Arena) scratch = arena_new();
    LLVMOrcCSymbolMapPair *symbols = ARENA_ARRAY(scratch, LLVMOrcCSymbolMapPair, count);
    for (size_t i = 0; i < count; i++) {
        symbols[i].Name = LLVMOrcLLJITMangleAndIntern(jit->orc, functions[i].name);
        symbols[i].Sym.Address = (uintptr_t)functions[i].address;
        symbols[i].Sym.Flags.GenericFlags =
            LLVMJITSymbolGenericFlagsExported | LLVMJITSymbolGenericFlagsCallable;
    }
    return LLVMOrcJITDylibDefine(LLVMOrcLLJITGetMainJITDylib(jit->orc),
                                 LLVMOrcAbsoluteSymbols(symbols, count));
}

Jit *jit_new(Diagnostics *diags)
{
    static gsize initialized;
    if (g_once_init_enter(&initialized)) {
        LLVMInitializeNativeTarget();
        LLVMInitializeNativeAsmPrinter();
        g_once_init_leave(&initialized, 1);
    }
    LLVMOrcLLJITRef orc = NULL;
    if (!check_error(LLVMOrcCreateLLJIT(&orc, NULL), "", diags))
        return NULL;
    Jit *jit = g_new(Jit, 1);
    *jit = (Jit){orc, g_string_new(NULL)};
    LLVMOrcExecutionSessionSetErrorReporter(LLVMOrcLLJITGetExecutionSession(orc),
                                            record_session_error, jit->session_errors);
    size_t count = 0;
    const HostFunction *library = builtins_get_host_functions(&count);
    if (check_error(define_functions(jit, library, count), "", diags) &&
        check_error(define_functions(jit, runtime_functions, RUNTIME_COUNT), "", diags))
        return jit;
    jit_free(jit);
    return NULL;
}

void jit_free(Jit *jit)
{
    if (!jit)
        return;
    LLVMConsumeError(LLVMOrcDisposeLLJIT(jit->orc));
    g_string_free(jit->session_errors, true);
    g_free(jit);
}

/* Returns how many instructions the module has. */
static size_t reset_calling_conventions(LLVMModuleRef module)
{
    size_t count = 0;
    LIR_EACH_FUNCTION (function, module) {
        LLVMSetFunctionCallConv(function, LLVMCCallConv);
        LIR_EACH (instruction, function) {
            if (LLVMIsACallInst(instruction))
                LLVMSetInstructionCallConv(instruction, LLVMCCallConv);
            count++;
        }
    }
    return count;
}

static LLVMTargetMachineRef create_host_machine(const char *triple, LLVMCodeGenOptLevel level)
{
    LLVMTargetRef target = NULL;
    LLVMGetTargetFromTriple(triple, &target, NULL); /* The JIT has found it already. */
    char *cpu = LLVMGetHostCPUName(), *features = LLVMGetHostCPUFeatures();
    LLVMTargetMachineRef machine = LLVMCreateTargetMachine(target, triple, cpu, features, level,
                                                           LLVMRelocPIC, LLVMCodeModelSmall);
    LLVMDisposeMessage(features);
    LLVMDisposeMessage(cpu);
    return machine;
}

/* One thread runs all kernels of a device, so atomics can be lowered to plain accesses. */
static const char last_passes[] =
    "always-inline,globaldce,function(lower-atomic,mem2reg,early-cse,simplifycfg)";

static LLVMMemoryBufferRef emit_object(LLVMModuleRef module, LLVMTargetMachineRef machine,
                                       Diagnostics *diags)
{
    char *message = NULL;
    LLVMMemoryBufferRef object = NULL;
    if (!check_error(lir_run_passes(module, last_passes, machine), "", diags))
        return NULL;
    split_long_blocks(module);
    if (LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMObjectFile, &message, &object)) {
        check_error(LLVMCreateStringError(message), "", diags);
        LLVMDisposeMessage(message);
    }
    return object;
}

/* The bitcode includes the LLVM version and the target triple. */
static char *compute_cache_key(LLVMModuleRef module, LLVMTargetMachineRef machine, bool is_huge)
{
    char *cpu = LLVMGetTargetMachineCPU(machine);
    char *features = LLVMGetTargetMachineFeatureString(machine);
    g_autofree char *settings = g_strdup_printf("%s %s %s %d", cpu, features, last_passes, is_huge);
    LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(module);
    char *key = g_compute_hmac_for_data(
        G_CHECKSUM_SHA256, (const guchar *)settings, strlen(settings),
        (const guchar *)LLVMGetBufferStart(bitcode), LLVMGetBufferSize(bitcode));
    LLVMDisposeMemoryBuffer(bitcode);
    LLVMDisposeMessage(features);
    LLVMDisposeMessage(cpu);
    return key;
}

static LLVMMemoryBufferRef compile_object(LLVMModuleRef module, const char *triple,
                                          Diagnostics *diags)
{
    bool is_huge = reset_calling_conventions(module) > MAX_OPTIMIZED_INSTRUCTIONS;
    LLVMTargetMachineRef machine =
        create_host_machine(triple, is_huge ? LLVMCodeGenLevelNone : LLVMCodeGenLevelLess);
    g_autofree char *key = compute_cache_key(module, machine, is_huge);
    g_autoptr(GBytes) cached = cache_find(key);
    LLVMMemoryBufferRef object =
        cached ? LLVMCreateMemoryBufferWithMemoryRangeCopy(g_bytes_get_data(cached, NULL),
                                                           g_bytes_get_size(cached), "kernels")
               : emit_object(module, machine, diags);
    if (object && !cached)
        cache_store(key, LLVMGetBufferStart(object), LLVMGetBufferSize(object));
    LLVMDisposeTargetMachine(machine);
    return object;
}

bool jit_add(Jit *jit, LLVMModuleRef module, Diagnostics *diags)
{
    if (!check_error(lir_run_passes(module, "globaldce", NULL), "", diags))
        return false;
    check_calls_link(module);
    if (!builtins_link(module, BUILTINS_VALUE, diags))
        return false;
    /* The host treats spir64's address spaces as ordinary memory. */
    const char *triple = LLVMOrcLLJITGetTripleString(jit->orc);
    LLVMSetTarget(module, triple);
    LLVMSetDataLayout(module, LLVMOrcLLJITGetDataLayoutStr(jit->orc));
    LLVMMemoryBufferRef object = compile_object(module, triple, diags);
    LLVMOrcJITDylibRef library = LLVMOrcLLJITGetMainJITDylib(jit->orc);
    return object && check_error(LLVMOrcLLJITAddObjectFile(jit->orc, library, object), "", diags);
}

KernelCode jit_find(Jit *jit, const char *name, Diagnostics *diags)
{
    LLVMOrcExecutorAddress address = 0;
    LLVMErrorRef error = LLVMOrcLLJITLookup(jit->orc, &address, name);
    return check_error(error, jit->session_errors->str, diags) ? (KernelCode)(uintptr_t)address
                                                               : NULL;
}
