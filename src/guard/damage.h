// What is made of a damaged guard zone.
#pragma once

// Reports what the checks have found so far. Quick when that is nothing.
void damage_collect(void);
