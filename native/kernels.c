/* The hand-written C: the bodies of the functions in ninja_env/engine/runtime/kernels.py. */

#include "prelude.h"

#include "copying.c"
#include "planes.c"
#include "points.c"
#include "prefetching.c"
#include "sparse.c"
