#include "cli/review/formats.h"

#include "report/log_file.h"
#include "report/render.h"

#include <unistd.h>

static Heading heading_of(const Group *group, bool colour) {
  return (Heading){group->origin.pid, group->id, text_string(&group->who), colour};
}

void format_text(Text *output, const Review *review) {
  bool colour = descriptor_wants_colour(STDOUT_FILENO);
  for (size_t i = 0; i < review->shown_count; i++) {
    const Group *group = review->groups[i];
    if (group->echo && i && !review->groups[i - 1]->echo)
      text_add(output, "\ncuwhy: " ECHO_EXPLANATION ":\n");
    Heading heading = heading_of(group, colour);
    render_finding(output, group->finding, &heading);
  }
  for (size_t i = 0; i < review->shown_count; i++) {
    const Group *group = review->groups[i];
    Heading heading = heading_of(group, colour);
    LoggedFinding logged = {group->finding->severity, finding_is_consequence(group->finding),
                            group->repeats};
    render_repeats(output, &heading, &logged);
  }
  for (size_t i = 0; i < review->remark_count; i++)
    text_add(output, "cuwhy: %s\n", text_string(&review->remarks[i]));
  text_add(output, "cuwhy: ");
  review_totals(review, output);
  text_add(output, "\n");
}
