// overflow: a kernel reads or writes past either end of an allocation.
#pragma once

#include "check/describe_launch.h"
#include "check/evidence.h"

// Writes a begun finding from the first sighting, and lists the others.
void describe_overflow(Draft *draft, const Launch *launch, const Sightings *overflows);

// A guard zone was found changed at offsets [first, last] from the allocation's start. `launch` is
// the one just before, or NULL when the zone was checked at the free or wait at `site`.
void report_damaged_zone(const Launch *launch, const CallSite *site, const Allocation *allocation,
                         int64_t first, int64_t last);
