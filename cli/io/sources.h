// The files of one assembly, as the library's callbacks see them. Included files are looked for in the working
// directory, along the -I directories, and beside the including file.
#ifndef WAVESMITH_CLI_IO_SOURCES_H
#define WAVESMITH_CLI_IO_SOURCES_H

#include "base/name_map.h"
#include "io/input.h"
#include "io/job_callbacks.h"
#include "options/options.h"

// Set the first four members to start. It must not move.
struct sources {
    struct job_callbacks callbacks;
    const struct arguments *arguments; // Of a command with SOURCE_OPTIONS.
    const struct input *inputs;
    size_t input_count;
    VECTOR(struct input *) included; // Each that was read, once, in order: the dependencies for -MD.
    struct name_map included_by_path;
};

// Options whose context is `sources`, with all callbacks but on_report.
ws_assemble_options options_for_sources(struct sources *sources, ws_assemble_options options);

// For a file that went into an input in some other way, so that it counts as a dependency and no output replaces it.
void note_included_file(struct sources *sources, const char *path);

// Reports each that another process changed while it was read, and then returns false.
bool sources_were_steady(const struct sources *sources);

void close_included_files(struct sources *sources);

#endif
