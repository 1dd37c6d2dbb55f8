#include "files.h"

#include "base/text.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static Text folder, content_read;
static int real_stderr;

int enter_scratch_folder(void **state) {
  (void)state;
  real_stderr = dup(STDERR_FILENO);
  text_add(&folder, "/tmp/cuwhy-test-XXXXXX");
  return mkdtemp(folder.bytes) ? chdir(folder.bytes) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
  (void)status, (void)kind, (void)walk;
  return remove(path);
}

int leave_scratch_folder(void **state) {
  (void)state;
  dup2(real_stderr, STDERR_FILENO);
  close(real_stderr);
  int failed = chdir("/") || nftw(folder.bytes, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
  text_free(&folder);
  return failed;
}

void write_file(const char *path, const char *content) {
  FILE *file = fopen(path, "w");
  assert_non_null(file);
  fputs(content, file);
  fclose(file);
}

const char *read_file(const char *path) {
  text_clear(&content_read);
  FILE *file = fopen(path, "r");
  char block[4096];
  for (size_t count; file && (count = fread(block, 1, sizeof block, file));)
    text_add_bytes(&content_read, block, count);
  if (file) fclose(file);
  return text_string(&content_read);
}

void capture_stderr(void) {
  int file = open("stderr", O_WRONLY | O_CREAT, 0600);
  dup2(file, STDERR_FILENO);
  close(file);
}

size_t occurrences(const char *text, const char *part) {
  size_t count = 0;
  for (; (text = strstr(text, part)); text++) count++;
  return count;
}
