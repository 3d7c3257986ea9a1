// The metadata of version 2 code objects. Its note holds YAML text, with the keys in the order below and without those
// that say nothing.
#include "object/metadata/schema.h"

enum { NO_REGISTER = 0xffff };

static const metadata_word accesses[] = {"Default", "ReadOnly", "WriteOnly", "ReadWrite", ""};
static const metadata_word address_spaces[] = {"Private", "Global", "Constant", "Local", "Generic", "Region", ""};
static const metadata_word value_kinds[] = {"ByValue",
                                            "GlobalBuffer",
                                            "DynamicSharedPointer",
                                            "Sampler",
                                            "Image",
                                            "Pipe",
                                            "Queue",
                                            "HiddenGlobalOffsetX",
                                            "HiddenGlobalOffsetY",
                                            "HiddenGlobalOffsetZ",
                                            "HiddenNone",
                                            "HiddenPrintfBuffer",
                                            "HiddenHostcallBuffer",
                                            "HiddenDefaultQueue",
                                            "HiddenCompletionAction",
                                            "HiddenMultiGridSyncArg",
                                            ""};

static const struct metadata_key attribute_keys[] = {
    {"ReqdWorkGroupSize", .shape = SHAPE_INTEGERS},
    {"WorkGroupSizeHint", .shape = SHAPE_INTEGERS},
    {"VecTypeHint", .shape = SHAPE_STRING},
    {"RuntimeHandle", .shape = SHAPE_STRING},
    {.name = ""},
};

static const struct metadata_key argument_keys[] = {
    {"Name", .shape = SHAPE_STRING},
    {"TypeName", .shape = SHAPE_STRING},
    {"Size", .shape = SHAPE_INTEGER, .required = true},
    {"Align", .shape = SHAPE_INTEGER, .required = true},
    {"ValueKind", .shape = SHAPE_STRING, .required = true, .words = value_kinds},
    {"ValueType", .shape = SHAPE_ANY}, // No runtime reads it, and it is not written.
    {"PointeeAlign", .shape = SHAPE_INTEGER},
    {"AddrSpaceQual", .shape = SHAPE_STRING, .words = address_spaces},
    {"AccQual", .shape = SHAPE_STRING, .words = accesses},
    {"ActualAccQual", .shape = SHAPE_STRING, .words = accesses},
    {"IsConst", .shape = SHAPE_BOOLEAN},
    {"IsRestrict", .shape = SHAPE_BOOLEAN},
    {"IsVolatile", .shape = SHAPE_BOOLEAN},
    {"IsPipe", .shape = SHAPE_BOOLEAN},
    {.name = ""},
};

static const struct metadata_key code_keys[] = {
    {"KernargSegmentSize", .shape = SHAPE_INTEGER, .required = true},
    {"GroupSegmentFixedSize", .shape = SHAPE_INTEGER, .required = true},
    {"PrivateSegmentFixedSize", .shape = SHAPE_INTEGER, .required = true},
    {"KernargSegmentAlign", .shape = SHAPE_INTEGER, .required = true},
    {"WavefrontSize", .shape = SHAPE_INTEGER, .required = true},
    {"NumSGPRs", .shape = SHAPE_INTEGER},
    {"NumVGPRs", .shape = SHAPE_INTEGER},
    {"MaxFlatWorkGroupSize", .shape = SHAPE_INTEGER},
    {"IsDynamicCallStack", .shape = SHAPE_BOOLEAN},
    {"IsXNACKEnabled", .shape = SHAPE_BOOLEAN},
    {"NumSpilledSGPRs", .shape = SHAPE_INTEGER},
    {"NumSpilledVGPRs", .shape = SHAPE_INTEGER},
    {.name = ""},
};

static const struct metadata_key debug_keys[] = {
    {"DebuggerABIVersion", .shape = SHAPE_INTEGERS},
    {"ReservedNumVGPRs", .shape = SHAPE_INTEGER},
    {"ReservedFirstVGPR", .shape = SHAPE_INTEGER, .preset = NO_REGISTER},
    {"PrivateSegmentBufferSGPR", .shape = SHAPE_INTEGER, .preset = NO_REGISTER},
    {"WavefrontPrivateSegmentOffsetSGPR", .shape = SHAPE_INTEGER, .preset = NO_REGISTER},
    {.name = ""},
};

static const struct metadata_key kernel_keys[] = {
    {"Name", .shape = SHAPE_STRING, .required = true},
    {"SymbolName", .shape = SHAPE_STRING, .required = true},
    {"Language", .shape = SHAPE_STRING},
    {"LanguageVersion", .shape = SHAPE_INTEGERS},
    {"Attrs", .shape = SHAPE_MAP, .keys = attribute_keys},
    {"Args", .shape = SHAPE_MAPS, .what = "this argument", .keys = argument_keys},
    {"CodeProps", .shape = SHAPE_MAP, .keys = code_keys},
    {"DebugProps", .shape = SHAPE_MAP, .keys = debug_keys},
    {.name = ""},
};

static const struct metadata_key root_keys[] = {
    {"Version", .shape = SHAPE_INTEGERS, .required = true},
    {"Printf", .shape = SHAPE_STRINGS},
    {"Kernels", .shape = SHAPE_MAPS, .what = "this kernel", .keys = kernel_keys},
    {.name = ""},
};

static bool says_nothing(const struct metadata *value, const struct metadata_key *key)
{
    switch (key->shape) {
    case SHAPE_ANY:
        return true;
    case SHAPE_STRING:
        return !value->text.size;
    case SHAPE_INTEGER:
    case SHAPE_BOOLEAN:
        return value->number == key->preset;
    default:
        return !value->count || (key->keys == debug_keys && !metadata_get(value, debug_keys->name));
    }
}

// `map` is NULL if it was left out; its required keys, which are all numbers then, are written as 0.
static struct metadata normalise(struct memory *memory, const struct metadata *map, const struct metadata_key *keys)
{
    size_t key_count = 0;
    while (keys[key_count].name[0])
        key_count++;
    struct metadata out = {.kind = METADATA_MAP, .entries = MEMORY_ARRAY(memory, struct metadata_entry, key_count)};
    for (const struct metadata_key *key = keys; key < keys + key_count; key++) {
        const struct metadata *given = metadata_get(map, key->name);
        struct metadata value = given ? *given : (struct metadata){.kind = METADATA_UNSIGNED, .number = key->preset};
        if (key->shape == SHAPE_MAP)
            value = normalise(memory, given, key->keys);
        for (size_t i = 0; key->shape == SHAPE_MAPS && i < value.count; i++)
            value.items[i] = normalise(memory, &value.items[i], key->keys);
        if (key->required || !says_nothing(&value, key))
            out.entries[out.count++] =
                (struct metadata_entry){{.kind = METADATA_STRING, .text = slice_of(key->name)}, value};
    }
    return out;
}

bool metadata_to_version2(struct metadata *root, const struct metadata_reporter *reporter, struct buffer *out)
{
    if (!metadata_check_schema(root, &(struct metadata_schema){root_keys, true, reporter}))
        return false;
    const struct metadata normal = normalise(out->memory, root, root_keys);
    // Text that came from YAML can always go back, so only a failed allocation can stop it.
    if (!metadata_to_untagged_yaml(&normal, out))
        memory_fail(out->memory);
    return true;
}
