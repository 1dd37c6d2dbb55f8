#include "cli/review/formats.h"

#include "report/printable.h"

#include <string.h>

void format_suppressions(Text *output, const Review *review) {
  text_add(output, "# For cuwhy --suppressions. Each line hides a check where a glob matches.\n");
  for (size_t i = 0; i < review->shown_count; i++) {
    const Finding *finding = review->groups[i]->finding;
    if (finding_is_consequence(finding)) continue; // it is hidden with its cause
    Text line = {0};
    text_add(&line, "\n");
    suppression_for(&line, finding);
    text_add(&line, "\n");
    if (!strstr(text_string(output), text_string(&line))) {
      text_add(output, "\n# ");
      add_printable(output, text_string(&finding->message));
      text_add(output, "%s", text_string(&line));
    }
    text_free(&line);
  }
}
