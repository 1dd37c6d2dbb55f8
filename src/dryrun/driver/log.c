#include "dryrun/driver/log.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "dryrun/driver/call.h"

enum { KEPT_LINES = 100, MESSAGE_BYTES = 192, LINE_BYTES = 256 };

static char lines[KEPT_LINES][LINE_BYTES];
static unsigned line_count;

static void tell_listeners(char *message);

static void keep(const char *message) {
  struct timespec now;
  struct tm time;
  clock_gettime(CLOCK_REALTIME, &now);
  gmtime_r(&now.tv_sec, &time);
  snprintf(lines[line_count++ % KEPT_LINES], LINE_BYTES, "[%02d:%02d:%02d.%03d][%lu][CUDA][E] %s\n",
           time.tm_hour, time.tm_min, time.tm_sec, (short)(now.tv_nsec / 1000000), pthread_self(),
           message);
}

Status log_rejection(Status result, const char *format, ...) {
  char message[MESSAGE_BYTES];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  keep(message);
  tell_listeners(message);
  return result;
}

#if CUDA_VERSION < 12090
static void tell_listeners(char *message) { (void)message; }
#else

struct CUlogsCallbackEntry_st {
  CUlogsCallback callback;
  void *data;
  CUlogsCallbackHandle next;
};

static CUlogsCallbackHandle listeners;

static void tell_listeners(char *message) {
  for (CUlogsCallbackHandle listener = listeners; listener; listener = listener->next)
    listener->callback(listener->data, CU_LOG_LEVEL_ERROR, message, strlen(message));
}

AnyTime sim_cuLogsRegisterCallback(CUlogsCallback callback, void *data, CUlogsCallbackHandle *out) {
  REQUIRE(callback);
  CUlogsCallbackHandle listener = zeroed(sizeof *listener);
  *listener = (struct CUlogsCallbackEntry_st){callback, data, listeners};
  listeners = listener;
  if (out) *out = listener;
  return CUDA_SUCCESS;
}

AnyTime sim_cuLogsUnregisterCallback(CUlogsCallbackHandle listener) {
  CUlogsCallbackHandle *link = &listeners;
  while (*link && *link != listener) link = &(*link)->next;
  REQUIRE(*link);
  *link = listener->next;
  free(listener);
  return CUDA_SUCCESS;
}

AnyTime sim_cuLogsCurrent(CUlogIterator *position, unsigned flags) {
  REQUIRE(flags == 0);
  return ANSWER(position, line_count);
}

AnyTime sim_cuLogsDumpToMemory(CUlogIterator *position, char *buffer, size_t *size,
                               unsigned flags) {
  REQUIRE(buffer && size && *size && flags == 0);
  // When not all fit, the newest lines are the ones kept.
  unsigned oldest = max_u64(position ? *position : 0, line_count - min_u64(line_count, KEPT_LINES));
  unsigned first = line_count;
  size_t length = 0;
  while (first > oldest && length + strlen(lines[(first - 1) % KEPT_LINES]) < *size)
    length += strlen(lines[--first % KEPT_LINES]);
  *buffer = '\0';
  for (; first < line_count; first++) buffer = stpcpy(buffer, lines[first % KEPT_LINES]);
  *size = length;
  if (position) *position = line_count;
  return CUDA_SUCCESS;
}
#endif
