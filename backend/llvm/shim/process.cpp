// Keeps LLVM from harming the host process: no exit on errors, no use of the caller's stack, no teardown at exit.

#include "shim.h"

#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/PrettyStackTrace.h"

#include <cfenv>
#include <csetjmp>
#include <dlfcn.h>
#include <ucontext.h>

using Task = void (*)(void *);

enum class Ending : uint32_t { Returned, FatalError, NoMemory };

namespace {

struct Guard {
    std::jmp_buf resume;
    Sink error;
    // Written between `setjmp` and `longjmp`.
    volatile Ending ending;
};

thread_local Guard *innermostGuard;

// Abandons the frames below the guard, Rust's among them. src/guard.rs gives the invariant that they keep. LLVM has
// let go of its handlers' lock before it calls this.
template <Ending ending> void leaveGuardedCall(void *, const char *reason, bool) {
    if (Guard *guard = innermostGuard) {
        guard->error.write(reason);
        guard->ending = ending;
        std::longjmp(guard->resume, 1);
    }
}

void runInDefaultFloatMode(Task task, void *data) {
    // Constant folding calls the host's libm. Leaving the context restores the caller's mode and flags.
    std::fesetenv(FE_DFL_ENV);
    task(data);
}

} // namespace

extern "C" {

void cruller_install_error_handlers() {
    llvm::install_fatal_error_handler(leaveGuardedCall<Ending::FatalError>);
    llvm::install_bad_alloc_error_handler(leaveGuardedCall<Ending::NoMemory>);
}

Ending cruller_guard(Task task, void *data, Sink error) {
    Guard guard{{}, error, Ending::Returned};
    Guard *outer = innermostGuard;
    // LLVM links the frames of its running passes into a list for each thread, which must not keep abandoned ones.
    const void *trace = llvm::SavePrettyStackState();
    innermostGuard = &guard;
    if (!setjmp(guard.resume))
        task(data);
    llvm::RestorePrettyStackState(trace);
    innermostGuard = outer;
    return guard.ending;
}

void cruller_switch_stack(Task task, void *data, void *stack, size_t size) {
    ucontext_t caller, callee;
    getcontext(&callee);
    callee.uc_stack = {stack, 0, size};
    callee.uc_link = &caller;
    makecontext(&callee, reinterpret_cast<void (*)()>(runInDefaultFloatMode), 2, task, data);
    swapcontext(&caller, &callee);
}

// Static objects register their destructors here. LLVM's must never run, because other threads and later exit
// handlers may still compile or release programs. `atexit` handlers, which have no object, go on to libc.
__attribute__((visibility("hidden"))) int cruller_cxa_atexit(Task handler, void *object, void *library)
    __asm__("__cxa_atexit");

int cruller_cxa_atexit(Task handler, void *object, void *library) {
    if (object)
        return 0;
    auto next = reinterpret_cast<decltype(&cruller_cxa_atexit)>(dlsym(RTLD_NEXT, "__cxa_atexit"));
    return next ? next(handler, object, library) : -1;
}
}
