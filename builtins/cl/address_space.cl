// Where a generic pointer points. Clang turns `to_global` and its kin into calls of these unmangled names.
#include "gen.h"

global void *__to_global(generic void *p) { return __gen_is_private(p) || __gen_is_local(p) ? 0 : (global void *)p; }
local void *__to_local(generic void *p) { return __gen_is_local(p) ? (local void *)p : 0; }
private void *__to_private(generic void *p) { return __gen_is_private(p) ? (private void *)p : 0; }

OVERLOAD cl_mem_fence_flags get_fence(const generic void *p) {
    return __gen_is_local(p) ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE;
}
