#include "gen.h"
OVERLOAD float sqrt(float x) { return __builtin_elementwise_sqrt(x); }
