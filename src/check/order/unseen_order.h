// Which work may order streams by a route that we cannot follow.
#pragma once

#include "track/order/order.h"
#include "track/work/effects.h"

// For a kernel, whose arguments have been gathered if it has PTX.
UnseenOrder unseen_order_of_launch(const Launch *launch);
// Whether a kernel without PTX from this caller orders nothing, unless it communicates.
bool unseen_order_trusts_caller(const Launch *launch);
// Whether it may set a flag that the host or another process polls.
bool copy_may_set_flag(const Copy *copy);
// Memory has been exported to another process, or imported from one.
void unseen_order_note_ipc(void);

// The largest flag, and the largest record that a program is taken to poll a part of.
enum { FLAG_BYTES = 8, FLAG_RECORD_BYTES = 64 };
