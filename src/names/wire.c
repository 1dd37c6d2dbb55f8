#include "names/wire.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>

void message_add(Message *message, const char *field) {
  if (!field) field = "";
  size_t before = message->fields.length;
  text_add_bytes(&message->fields, field, strlen(field) + 1);
  if (message->fields.length == before) message->lost_field = true;
}

void message_add_number(Message *message, uint64_t number) {
  char digits[24];
  snprintf(digits, sizeof digits, "%" PRIu64, number);
  message_add(message, digits);
}

bool message_has_more(const Message *message) { return message->read_at < message->fields.length; }

const char *message_next(Message *message) {
  if (!message_has_more(message)) return "";
  const char *field = message->fields.bytes + message->read_at;
  message->read_at += strlen(field) + 1;
  return field;
}

uint64_t message_next_number(Message *message) { return strtoull(message_next(message), NULL, 10); }

void message_free(Message *message) {
  text_free(&message->fields);
  *message = (Message){0};
}

static int64_t now_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static int64_t deadline_after(int timeout_ms) {
  return timeout_ms == WIRE_NO_TIMEOUT ? INT64_MAX : now_ms() + timeout_ms;
}

// `direction` is POLLIN or POLLOUT.
static Transfer transfer(int socket, short direction, char *bytes, size_t count, int64_t deadline) {
  while (count) {
    ssize_t moved = direction == POLLIN ? recv(socket, bytes, count, MSG_DONTWAIT)
                                        : send(socket, bytes, count, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (moved > 0) {
      bytes += moved;
      count -= (size_t)moved;
      continue;
    }
    if (moved == 0 || (errno != EAGAIN && errno != EINTR)) return TRANSFER_FAILED;
    int64_t left = deadline - now_ms();
    if (left <= 0) return TRANSFER_TIMED_OUT;
    poll(&(struct pollfd){socket, direction, 0}, 1, left < INT32_MAX ? (int)left : INT32_MAX);
  }
  return TRANSFER_DONE;
}

Transfer message_send(int socket, const Message *message, int timeout_ms) {
  if (message->lost_field || message->fields.length > WIRE_MOST_BYTES) return TRANSFER_FAILED;
  int64_t deadline = deadline_after(timeout_ms);
  uint32_t length = (uint32_t)message->fields.length;
  Transfer result = transfer(socket, POLLOUT, (char *)&length, sizeof length, deadline);
  if (result != TRANSFER_DONE) return result;
  return transfer(socket, POLLOUT, message->fields.bytes, length, deadline);
}

Transfer message_receive(int socket, Message *message, int timeout_ms) {
  int64_t deadline = deadline_after(timeout_ms);
  uint32_t length = 0;
  Transfer result = transfer(socket, POLLIN, (char *)&length, sizeof length, deadline);
  if (result != TRANSFER_DONE) return result;
  char *bytes = length <= WIRE_MOST_BYTES ? calloc(length + 1, 1) : NULL;
  if (!bytes) return TRANSFER_FAILED;
  message->fields = (Text){bytes, length, length + 1};
  return transfer(socket, POLLIN, bytes, length, deadline);
}
