// The pieces that DWARF is made of: units, numbers, and the values of attributes.
#ifndef WAVESMITH_DIS_OBJDUMP_DWARF_READER_H
#define WAVESMITH_DIS_OBJDUMP_DWARF_READER_H

#include "base/slice.h"

#include <stdint.h>

// A read past the end gives zeros and marks the reader, so callers need to check only once.
struct dwarf_reader {
    struct slice rest;
    bool is_damaged;
    uint8_t offset_size, address_size;
    struct slice strings, line_strings; // .debug_str and .debug_line_str.
};

struct dwarf_value {
    uint64_t number;
    struct slice text;
};

struct slice dwarf_take(struct dwarf_reader *reader, uint64_t size);
uint64_t dwarf_number(struct dwarf_reader *reader, size_t size);
uint64_t dwarf_unsigned_leb(struct dwarf_reader *reader);
int64_t dwarf_signed_leb(struct dwarf_reader *reader);
struct slice dwarf_string(struct dwarf_reader *reader);

// A reader of the next `size` bytes alone.
struct dwarf_reader dwarf_part(struct dwarf_reader *reader, uint64_t size);

// A reader of the next unit, after its length.
struct dwarf_reader dwarf_unit(struct dwarf_reader *reader);

// Knows the forms that line tables and the first entry of a unit use. Any other counts as damage.
struct dwarf_value dwarf_value(struct dwarf_reader *reader, uint64_t form);

#endif
