// The id of a bundle's entry, such as "hipv4-amdgcn-amd-amdhsa--gfx90a:xnack+": a kind of offloading, a triple of four
// parts, and a target id. Ids are compared as text, so a bundle may hold code for processors that Wavesmith lacks.
#ifndef WAVESMITH_OBJECT_BUNDLE_ENTRY_ID_H
#define WAVESMITH_OBJECT_BUNDLE_ENTRY_ID_H

#include "base/buffer.h"
#include "object/identity.h"

struct entry_id {
    struct slice kind, architecture, vendor, system;
    struct slice environment; // Empty for "unknown" too.
    struct slice processor;
    struct slice settings; // Such as ":sramecc+:xnack-".
};

// Also takes the older spellings, whose triple has three parts. False if the text is no id of a known kind.
bool entry_id_parse(struct slice text, struct entry_id *out);

// The one spelling that clang's bundler writes.
struct slice entry_id_text(struct memory *memory, const struct entry_id *id);

// The id under which the HIP runtime looks for a code object.
struct slice entry_id_of_code(struct memory *memory, const struct target *target, struct identity identity);

// Whether the entry's code runs on what `wanted` names: `wanted` must have each setting that the entry has.
bool entry_id_fits(const struct entry_id *entry, const struct entry_id *wanted);

// Ids that are alike without their settings conflict unless they set the same features: the runtime could take either.
struct slice entry_id_without_settings(struct memory *memory, struct entry_id id);
bool entry_ids_set_same_features(const struct entry_id *a, const struct entry_id *b);

#endif
