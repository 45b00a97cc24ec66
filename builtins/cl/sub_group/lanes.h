// Sets of a sub-group's lanes, with a bit for each. A sub-group is one SIMD thread, of at most 32 lanes.
#pragma once
#include "gen.h"

HELPER uint all_lanes(void) { return UINT_MAX >> (32 - __gen_sub_group_width()); }
HELPER uint active_lanes(void) { return __gen_ballot(true); }
HELPER uint this_lane(void) { return 1u << __gen_lane(); }
HELPER uint lanes_below(void) { return this_lane() - 1; }
HELPER uint lanes_up_to_this(void) { return lanes_below() | this_lane(); }

// The number of the lowest active lane.
HELPER uint first_lane(void) { return __builtin_ctz(active_lanes()); }
