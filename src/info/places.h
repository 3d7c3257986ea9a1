// Says what is at a place of a code object in words that do not change when the object is laid out anew.
#ifndef WAVESMITH_INFO_PLACES_H
#define WAVESMITH_INFO_PLACES_H

#include "object/code_object.h"

// A symbol and an offset. An entry of the GOT is named by what it holds, and a constant with no name by its first
// bytes.
void append_place_name(struct buffer *out, const struct code_object *code, struct place place);

// What the relocation points to, in the same way.
void append_target_name(struct buffer *out, const struct code_object *code, const struct object_relocation *relocation);

// Where the function ends, with whatever follows its symbol's size, but without the padding before the next.
uint64_t unpadded_end(const struct code_object *code, const struct function *function);

// Whether the section is loaded, and holds variables or constants.
bool holds_data(const struct object_section *section);

#endif
