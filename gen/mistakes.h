// Turns what the checks find into one message for each mistake.
//
// One wrong line can break thousands of forms, so three things hold the flood back. The work goes in stages, and the
// stages after one with findings only count the instructions affected. An instruction reports only its first finding.
// And findings that share a line, a name or a suspect become one message.
#ifndef WAVESMITH_GEN_MISTAKES_H
#define WAVESMITH_GEN_MISTAKES_H

#include "base/suggest.h"
#include "lines.h"

enum { MAX_SUSPECTS = 16 };

// The lines that could have caused a finding. The first is blamed, unless many findings share another.
struct suspects {
    const struct line *lines[MAX_SUSPECTS];
    size_t count;
    const struct line *rival; // One of them that is as likely as the first, or NULL.
    const char *missing;      // The name whose absence is the trouble, or NULL.
};

// Where to report what is missing altogether, or too large as a whole.
extern const struct line whole_description;

bool is_suspect(const struct suspects *suspects, const struct line *line);
void add_suspect(struct suspects *suspects, const struct line *line);

__attribute__((format(printf, 3, 4))) void report(struct reader *reader, const struct line *line, const char *format,
                                                  ...);
__attribute__((format(printf, 3, 4))) void report_among(struct reader *reader, const struct suspects *suspects,
                                                        const char *format, ...);

// Reports that name->typed is no `kind`. Offer the known names to `name` first.
void report_unknown(struct reader *reader, const struct line *line, const char *kind, const struct suggestion *name);

// The same for a kind of name that is mostly declared and never used, so that `line` is always the one to blame.
void report_misspelt(struct reader *reader, const struct line *line, const char *kind, const struct suggestion *name);

// Takes `declared` as name->best if it is near name->typed and nothing else mentions it, which makes it the more likely
// one to be mistyped.
void offer_if_mistyped(const struct reader *reader, struct suggestion *name, const char *declared);

// Whether a report would be kept now.
bool is_heard(const struct reader *reader);

// Returns whether all is well so far. If not, later reports are dropped, since they may follow from the earlier ones.
bool end_stage(struct reader *reader);

// Says that the current instruction depends on the line, and so is affected by a mistake there.
void count_dependence(struct reader *reader, const struct line *line);

void print_mistakes(struct reader *reader);

#endif
