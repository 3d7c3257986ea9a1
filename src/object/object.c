#include "object/object.h"

struct object_section *object_add_section(struct object *object, struct slice name, uint32_t type, uint64_t flags)
{
    struct object_section *section = MEMORY_NEW(object->memory, struct object_section);
    section->name = name;
    section->type = type;
    section->flags = flags;
    section->alignment = 1;
    section->ordinal = (uint32_t)object->sections.count;
    *VECTOR_PUSH(object->memory, object->sections) = section;
    return section;
}

struct object_symbol *object_add_symbol(struct object *object, struct slice name)
{
    struct object_symbol *symbol = MEMORY_NEW(object->memory, struct object_symbol);
    symbol->name = name;
    symbol->ordinal = (uint32_t)object->symbols.count;
    *VECTOR_PUSH(object->memory, object->symbols) = symbol;
    return symbol;
}
