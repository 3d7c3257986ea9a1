#include "dis/objdump/dwarf_reader.h"

#include "base/bytes.h"

enum {
    DW_FORM_ADDR = 0x01,
    DW_FORM_DATA2 = 0x05,
    DW_FORM_DATA4 = 0x06,
    DW_FORM_DATA8 = 0x07,
    DW_FORM_STRING = 0x08,
    DW_FORM_BLOCK = 0x09,
    DW_FORM_DATA1 = 0x0b,
    DW_FORM_FLAG = 0x0c,
    DW_FORM_STRP = 0x0e,
    DW_FORM_UDATA = 0x0f,
    DW_FORM_SEC_OFFSET = 0x17,
    DW_FORM_FLAG_PRESENT = 0x19,
    DW_FORM_DATA16 = 0x1e,
    DW_FORM_LINE_STRP = 0x1f,
};

struct slice dwarf_take(struct dwarf_reader *reader, uint64_t size)
{
    if (size > reader->rest.size) {
        reader->is_damaged = true;
        reader->rest.size = size = 0;
    }
    if (!size)
        return SLICE("");
    const struct slice taken = {reader->rest.data, size};
    reader->rest = (struct slice){taken.data + size, reader->rest.size - size};
    return taken;
}

uint64_t dwarf_number(struct dwarf_reader *reader, size_t size)
{
    const struct slice bytes = dwarf_take(reader, size);
    uint64_t value = 0;
    memcpy(&value, bytes.data, bytes.size < sizeof value ? bytes.size : sizeof value);
    return value;
}

// Sets *bits to how many the number has.
static uint64_t read_leb(struct dwarf_reader *reader, unsigned *bits)
{
    uint64_t value = 0;
    *bits = 0;
    for (uint64_t byte = 0x80; byte & 0x80;) {
        byte = dwarf_number(reader, 1);
        value |= *bits < 64 ? (byte & 0x7f) << *bits : 0;
        *bits = *bits + 7 < 64 ? *bits + 7 : 64;
    }
    return value;
}

uint64_t dwarf_unsigned_leb(struct dwarf_reader *reader)
{
    unsigned bits;
    return read_leb(reader, &bits);
}

int64_t dwarf_signed_leb(struct dwarf_reader *reader)
{
    unsigned bits;
    const uint64_t value = read_leb(reader, &bits);
    return sign_extend(value, bits);
}

static struct slice string_at(struct slice section, uint64_t offset)
{
    if (offset >= section.size)
        return SLICE("");
    return (struct slice){section.data + offset, strnlen(section.data + offset, section.size - offset)};
}

struct slice dwarf_string(struct dwarf_reader *reader)
{
    const struct slice text = string_at(reader->rest, 0);
    dwarf_take(reader, text.size + 1);
    return text;
}

struct dwarf_reader dwarf_part(struct dwarf_reader *reader, uint64_t size)
{
    const struct slice bytes = dwarf_take(reader, size);
    struct dwarf_reader part = *reader;
    part.rest = bytes;
    return part;
}

struct dwarf_reader dwarf_unit(struct dwarf_reader *reader)
{
    const uint64_t length = dwarf_number(reader, 4);
    reader->offset_size = length == UINT32_MAX ? 8 : 4;
    return dwarf_part(reader, length == UINT32_MAX ? dwarf_number(reader, 8) : length);
}

struct dwarf_value dwarf_value(struct dwarf_reader *reader, uint64_t form)
{
    static const uint8_t sizes[] = {[DW_FORM_DATA1] = 1, [DW_FORM_FLAG] = 1,  [DW_FORM_DATA2] = 2,
                                    [DW_FORM_DATA4] = 4, [DW_FORM_DATA8] = 8, [DW_FORM_DATA16] = 16};
    switch (form) {
    case DW_FORM_STRING:
        return (struct dwarf_value){.text = dwarf_string(reader)};
    case DW_FORM_STRP:
    case DW_FORM_LINE_STRP:
        return (struct dwarf_value){.text = string_at(form == DW_FORM_STRP ? reader->strings : reader->line_strings,
                                                      dwarf_number(reader, reader->offset_size))};
    case DW_FORM_BLOCK:
        return (struct dwarf_value){.text = dwarf_take(reader, dwarf_unsigned_leb(reader))};
    case DW_FORM_UDATA:
        return (struct dwarf_value){dwarf_unsigned_leb(reader), SLICE("")};
    case DW_FORM_FLAG_PRESENT:
        return (struct dwarf_value){1, SLICE("")};
    default: {
        const size_t size = form == DW_FORM_ADDR         ? reader->address_size
                            : form == DW_FORM_SEC_OFFSET ? reader->offset_size
                            : form < COUNT_OF(sizes)     ? sizes[form]
                                                         : 0;
        reader->is_damaged |= !size;
        return (struct dwarf_value){dwarf_number(reader, size), SLICE("")};
    }
    }
}
