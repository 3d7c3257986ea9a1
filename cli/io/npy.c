#include "io/npy.h"

#include "base/bytes.h"

#include <stdlib.h>

#define MAGIC "\x93NUMPY"

enum { VERSION_AT = 6, SIZE_AT = 8, HEADER_ALIGNMENT = 64, LONGEST_HEADER = 4096 };

bool is_npy(struct slice bytes)
{
    return bytes.size >= SIZE_AT + 4 && memcmp(bytes.data, MAGIC, VERSION_AT) == 0;
}

// The header is a dictionary in Python's syntax.
static const char *value_of(const char *header, const char *key)
{
    const char *found = strstr(header, key);
    return found ? found + strlen(key) + strspn(found + strlen(key), "'\": ") : "";
}

const char *read_npy(struct slice *bytes, struct array *out)
{
    if (!is_npy(*bytes))
        return "this is no .npy file";
    const bool is_first_version = bytes->data[VERSION_AT] == 1;
    const size_t start = SIZE_AT + (is_first_version ? 2 : 4);
    const size_t size = is_first_version ? load16(bytes->data + SIZE_AT) : load32(bytes->data + SIZE_AT);
    char header[LONGEST_HEADER + 4] = {0};
    if (size > LONGEST_HEADER || size > bytes->size - start)
        return "its header is damaged";
    memcpy(header, bytes->data + start, size);
    const char *descr = value_of(header, "descr");
    const char *shape = value_of(header, "shape");
    const char *shape_end = strchr(shape, ')');
    const struct element_type *type = NULL;
    if ((*descr == '<' || *descr == '|') && descr[1] && descr[2] && (descr[3] == '\'' || descr[3] == '"'))
        type = element_type_of((char)(descr[1] == 'b' ? 'u' : descr[1]), (unsigned)(descr[2] - '0'));
    if (!type)
        return "its elements are no little-endian integers or floats";
    if (*shape != '(' || !shape_end)
        return "its header is damaged";
    if (*value_of(header, "fortran_order") != 'F')
        return "it is in Fortran order; save its transpose, or a copy in C order";
    uint64_t expected = type->size;
    for (const char *next = shape + strspn(shape, "(, "); *next >= '0' && *next <= '9'; next += strspn(next, ", ")) {
        char *end;
        if (__builtin_mul_overflow(expected, strtoull(next, &end, 10), &expected))
            return "its header is damaged";
        next = end;
    }
    out->type = type;
    out->shape = (struct slice){bytes->data + start + (shape - header), (size_t)(shape_end + 1 - shape)};
    *bytes = (struct slice){bytes->data + start + size, bytes->size - start - size};
    return bytes->size == expected ? NULL : "its size is not what its header says";
}

void append_npy_header(struct buffer *out, const struct array *array)
{
    buffer_append(out, MAGIC "\1\0\0", SIZE_AT + 2);
    buffer_printf(out, "{'descr': '<%c%d', 'fortran_order': False, 'shape': ",
                  array->type->kind == 'b' ? 'u' : array->type->kind, array->type->size);
    if (array->shape.size)
        buffer_printf(out, "%.*s}", SLICE_ARGS(array->shape));
    else
        buffer_printf(out, "(%zu,)}", array->count);
    buffer_fill(out, ' ', align_up(out->size + 1, HEADER_ALIGNMENT) - out->size - 1);
    buffer_append_char(out, '\n');
    store16(out->data + SIZE_AT, (uint16_t)(out->size - SIZE_AT - 2));
}
