#include "cli/review/report_command.h"

#include "base/numbers.h"
#include "base/options_words.h"
#include "cli/complain.h"
#include "cli/help.h"
#include "cli/review/debug_file.h"
#include "cli/review/formats.h"
#include "cli/review/log_reader.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
  FLAG_FORMAT,
  FLAG_CHECK,
  FLAG_SEVERITY,
  FLAG_SUPPRESSIONS,
  FLAG_DEBUG_FILE,
  FLAG_HELP,
  FLAG_COUNT
};

static const Flag flags[FLAG_COUNT] = {
    [FLAG_FORMAT] = {"format", "FORMAT", "text (default), sarif, html or suppressions"},
    [FLAG_CHECK] = {"check", "LIST", "Show only these checks, or with -ID all but those"},
    [FLAG_SEVERITY] = {"severity", "LEVEL",
                       "Show only this level and above: note (default), warning or error"},
    [FLAG_SUPPRESSIONS] = {"suppressions", "FILE", "Hide the findings that FILE lists"},
    [FLAG_DEBUG_FILE] = {"debug-file", "FILE",
                         "Add lines from an unstripped binary or its debug file, matched by build "
                         "id; may be repeated"},
    [FLAG_HELP] = {"help", NULL, "Print this help"},
};

static const char usage[] =
    "Usage: cuwhy report [options] LOG...\n"
    "\n"
    "Reviews JSON logs from one process or many. A LOG is a file, a folder of them, or - for "
    "stdin.\n"
    "Exits 1 when there are errors, and 2 when there is nothing to review.\n";

static const struct {
  const char *name;
  void (*write)(Text *output, const Review *review);
} formats[] = {
    {"text", format_text},
    {"sarif", format_sarif},
    {"html", format_html},
    {"suppressions", format_suppressions},
};

typedef struct Request {
  Filter filter;
  size_t format;
  const char **logs, **debug_files;
  size_t log_count, debug_file_count;
  bool help;
} Request;

static bool choose_format(Request *request, Span name) {
  for (request->format = 0; request->format < COUNT_OF(formats); request->format++)
    if (span_is(name, formats[request->format].name)) return true;
  return false;
}

static bool choose_checks(Filter *filter, Span list, Text *problem) {
  do {
    Span name = span_cut(&list, ",");
    bool unwanted = span_skip(&name, "-");
    if (!unwanted) span_skip(&name, "+");
    CheckId check;
    if (!check_named(name, &check)) {
      check_explain_unknown(name, problem);
      return false;
    }
    *(unwanted ? &filter->unwanted_checks : &filter->wanted_checks) |= 1u << check;
  } while (list.length);
  return true;
}

static bool apply_flag(Request *request, int flag, const char *value) {
  Span word = span_trim(span_of(value ? value : ""));
  Text problem = {0};
  switch (flag) {
  case FLAG_FORMAT:
    if (!choose_format(request, word)) text_add(&problem, "expected %s", flags[flag].help);
    break;
  case FLAG_SEVERITY:
    if (!severity_named(word, &request->filter.least_severity))
      text_add(&problem, "expected note, warning or error");
    break;
  case FLAG_CHECK: choose_checks(&request->filter, word, &problem); break;
  case FLAG_SUPPRESSIONS: return suppressions_read(&request->filter.suppressions, value, complain);
  case FLAG_DEBUG_FILE: request->debug_files[request->debug_file_count++] = value; break;
  default: request->help = true;
  }
  bool good = !problem.length;
  if (!good) say("--%s=%s: %s", flags[flag].name, value, text_string(&problem));
  text_free(&problem);
  return good;
}

static bool read_request(Request *request, char **words) {
  for (bool flags_ended = false; *words;) {
    if (!flags_ended && is_flag(*words)) {
      const char *value;
      int flag = take_flag(&words, (FlagList){flags, FLAG_COUNT}, &value);
      if (flag < 0 || !apply_flag(request, flag, value)) return false;
    } else if (!flags_ended && strcmp(*words, "--") == 0) {
      flags_ended = true;
      words++;
    } else {
      request->logs[request->log_count++] = *words++;
    }
  }
  if (request->log_count || request->help) return true;
  say("no log was given. Write one with `cuwhy --json LOG PROGRAM`, then run `cuwhy report LOG`.");
  return false;
}

static int review_logs(Request *request, Review *review) {
  if (!read_logs(review, request->logs, request->log_count)) return STATUS_USAGE;
  for (size_t i = 0; i < request->debug_file_count; i++)
    if (!add_lines_from(review, request->debug_files[i])) return STATUS_USAGE;
  review_conclude(review, formats[request->format].write == format_text);
  Text output = {0};
  formats[request->format].write(&output, review);
  fputs(text_string(&output), stdout);
  text_free(&output);
  return review->counts.errors ? STATUS_ERRORS_FOUND : 0;
}

int report_command(char **words) {
  size_t count = 1;
  while (words[count - 1]) count++;
  Request request = {.logs = must_have(calloc(count, sizeof(char *))),
                     .debug_files = must_have(calloc(count, sizeof(char *)))};
  Review review = {.filter = &request.filter};
  int status = 0;
  if (!read_request(&request, words))
    status = STATUS_USAGE;
  else if (request.help)
    print_help(usage, (FlagList){flags, FLAG_COUNT});
  else
    status = review_logs(&request, &review);
  review_free(&review);
  suppressions_free(&request.filter.suppressions);
  free(request.logs);
  free(request.debug_files);
  return status;
}
