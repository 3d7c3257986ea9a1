#include "stand_ins/predefined_macros.h"

#include "stand_ins/stand_in.h"

#define CONSTANT_MACROS                                                                                                \
    "__AMD__ __AMDGPU__ __AMDGCN__ __ELF__ __PIC__=2 __pic__=2 __llvm__ __clang__ __clang_major__=" LLVM_MAJOR         \
    " __clang_minor__=" LLVM_MINOR " __clang_patchlevel__=" LLVM_PATCH " __GNUC__=4 __GNUC_MINOR__=2"                  \
    " __GNUC_PATCHLEVEL__=1 __USER_LABEL_PREFIX__= _LP64 __LP64__ __CHAR_BIT__=8 __POINTER_WIDTH__=64"                 \
    " __BIGGEST_ALIGNMENT__=8 __SIZEOF_SHORT__=2 __SIZEOF_INT__=4 __SIZEOF_LONG__=8 __SIZEOF_LONG_LONG__=8"            \
    " __SIZEOF_INT128__=16 __SIZEOF_FLOAT__=4 __SIZEOF_DOUBLE__=8 __SIZEOF_LONG_DOUBLE__=8 __SIZEOF_POINTER__=8"       \
    " __SIZEOF_SIZE_T__=8 __SIZEOF_PTRDIFF_T__=8 __SIZEOF_WCHAR_T__=4 __SIZEOF_WINT_T__=4 __LITTLE_ENDIAN__"           \
    " __ORDER_LITTLE_ENDIAN__=1234 __ORDER_BIG_ENDIAN__=4321 __ORDER_PDP_ENDIAN__=3412"                                \
    " __BYTE_ORDER__=__ORDER_LITTLE_ENDIAN__"

// The family of gfx942 is 9, as is that of gfx9-4-generic: a number of three digits or more ends in two for the model.
static struct slice family_of(const char *id)
{
    const char *const number = id + strlen("gfx");
    const size_t size = strcspn(number, "-:");
    return (struct slice){number, size > 2 ? size - 2 : size};
}

static void append_target_macros(struct buffer *list, const ws_target *target)
{
    const char *const id = ws_target_id(target);
    const char *settings = id + strcspn(id, ":");
    char *const name = slice_copy(list->memory, slice_between(id, settings));
    for (char *dash = name; (dash = strchr(dash, '-'));)
        *dash = '_';
    buffer_printf(list, " __%s__ __GFX%.*s__ __amdgcn_processor__=\"%s\" __amdgcn_target_id__=\"%s\"", name,
                  SLICE_ARGS(family_of(id)), name, id);
    buffer_printf(list, " __AMDGCN_CUMODE__=%d __HAS_FMAF__ __HAS_LDEXPF__ __HAS_FP64__", ws_target_is_cu_mode(target));
    while (*settings++) {
        const size_t size = strcspn(settings, ":");
        buffer_printf(list, " __amdgcn_feature_%.*s__=%d", (int)size - 1, settings, settings[size - 1] == '+');
        settings += size;
    }
}

void predefine_macros(struct memory *memory, const ws_target *target, struct preprocessor *preprocessor)
{
    struct buffer list = {.memory = memory};
    buffer_append_text(&list, CONSTANT_MACROS);
    if (target)
        append_target_macros(&list, target);
    for (const char *rest = buffer_text(&list); *rest;) {
        struct buffer option = {.memory = memory};
        const struct slice macro = next_option_name(&rest);
        buffer_printf(&option, "-D%.*s", SLICE_ARGS(macro));
        *VECTOR_PUSH(memory, preprocessor->options) = buffer_text(&option);
    }
}
