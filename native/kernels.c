/* The hand-written C: the bodies of the functions in ninja_env/engine/runtime/kernels.py. */

#include "prelude.h"

#include "copying.c"
#include "objects.c"
#include "planes.c"
#include "prefetching.c"
#include "routes.c"
#include "sparse.c"
