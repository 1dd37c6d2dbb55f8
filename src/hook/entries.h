// The table of the driver's entry points, which is generated from its header.
#pragma once

#include "check/failure/failure.h"

#define EXPORTED __attribute__((visibility("default")))
// What the toolkit's stub library answers.
#define NO_DRIVER_STATUS CUDA_ERROR_STUB_LIBRARY

// Each way to an entry point may lead somewhere else when a second library is preloaded.
typedef enum Route { ROUTE_LINKED, ROUTE_DLSYM, ROUTE_PROC_ADDRESS, ROUTE_COUNT } Route;

typedef enum ParameterType {
  TYPE_UNSIGNED,
  TYPE_SIGNED,
  TYPE_POINTER,
  TYPE_DEVICE_POINTER,
  TYPE_NEW_HANDLE
} ParameterType;

// The tables hold no pointers, so that loading the library relocates nothing in them.
typedef struct ParameterInfo {
  char name[28];
  uint16_t offset; // in CUPTI's struct of a runtime call's arguments
  uint16_t size;
  uint8_t type, handle; // a ParameterType and a HandleKind
} ParameterInfo;

typedef struct Entry {
  char symbol[64], name[64]; // "cuMemcpyHtoD_v2_ptds", "cuMemcpyHtoD"
  CallTraits traits;
  uint16_t first_parameter, parameter_count;
  uint32_t handles_used; // a bit for each parameter that must be a live handle
  uint32_t streams_used; // those of them that are streams
  bool makes_handles;
  bool per_thread; // its null stream is the per-thread default stream
} Entry;

typedef struct EntryState {
  void *_Atomic real[ROUTE_COUNT];
} EntryState;

extern const Entry entries[]; // sorted by symbol
extern const ParameterInfo driver_parameters[];
extern const size_t entry_count;
extern EntryState entry_states[];

void *entry_hook(size_t index, Route route);
void *entry_link(size_t index, void *caller);

static inline void *entry_real(size_t index, Route route, void *caller) {
  void *real = entry_states[index].real[route];
  return real ? real : entry_link(index, caller);
}

static inline bool is_default_stream(CUstream stream) {
  return (uintptr_t)stream <= (uintptr_t)CU_STREAM_PER_THREAD;
}

// `value` points to the argument.
Argument describe_argument(const ParameterInfo *parameter, const void *value);
