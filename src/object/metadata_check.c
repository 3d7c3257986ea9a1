// The keys of HSA metadata from code object version 3 on, and their types. Any other key may stand beside them.
#include "object/metadata.h"

#include "base/scan.h"
#include "base/suggest.h"

enum shape {
    SHAPE_ANY,
    SHAPE_STRING,
    SHAPE_INTEGER,
    SHAPE_BOOLEAN,
    SHAPE_PAIR,
    SHAPE_TRIPLE,
    SHAPE_STRINGS,
    SHAPE_KERNELS,
    SHAPE_ARGUMENTS,
    SHAPE_LANGUAGE,
    SHAPE_VALUE_KIND,
    SHAPE_ADDRESS_SPACE,
    SHAPE_ACCESS,
    SHAPE_ROOT,
    SHAPE_KERNEL,
    SHAPE_ARGUMENT,
};

enum { LONGEST_WORD = 32, MOST_KEYS = 32 };

struct key {
    char name[LONGEST_WORD];
    uint8_t shape;
    bool required;
};

// Each list of keys ends with an empty name, and has a bit for each in a 32-bit mask.
static const struct key root_keys[] = {
    {"amdhsa.kernels", SHAPE_KERNELS, true},
    {"amdhsa.printf", SHAPE_STRINGS, false},
    {"amdhsa.target", SHAPE_ANY, false},
    {"amdhsa.version", SHAPE_PAIR, true},
    {"", SHAPE_ANY, false},
};

static const struct key kernel_keys[MOST_KEYS] = {
    {".agpr_count", SHAPE_ANY, false},
    {".args", SHAPE_ARGUMENTS, false},
    {".cluster_dims", SHAPE_TRIPLE, false},
    {".device_enqueue_symbol", SHAPE_STRING, false},
    {".group_segment_fixed_size", SHAPE_INTEGER, true},
    {".kernarg_segment_align", SHAPE_INTEGER, true},
    {".kernarg_segment_size", SHAPE_INTEGER, true},
    {".kind", SHAPE_ANY, false},
    {".language", SHAPE_LANGUAGE, false},
    {".language_version", SHAPE_PAIR, false},
    {".max_flat_workgroup_size", SHAPE_INTEGER, true},
    {".max_num_workgroups_x", SHAPE_ANY, false},
    {".max_num_workgroups_y", SHAPE_ANY, false},
    {".max_num_workgroups_z", SHAPE_ANY, false},
    {".name", SHAPE_STRING, true},
    {".private_segment_fixed_size", SHAPE_INTEGER, true},
    {".reqd_workgroup_size", SHAPE_TRIPLE, false},
    {".sgpr_count", SHAPE_INTEGER, true},
    {".sgpr_spill_count", SHAPE_INTEGER, false},
    {".symbol", SHAPE_STRING, true},
    {".uniform_work_group_size", SHAPE_INTEGER, false},
    {".uses_dynamic_stack", SHAPE_BOOLEAN, false},
    {".vec_type_hint", SHAPE_STRING, false},
    {".vgpr_count", SHAPE_INTEGER, true},
    {".vgpr_spill_count", SHAPE_INTEGER, false},
    {".wavefront_size", SHAPE_INTEGER, true},
    {".workgroup_processor_mode", SHAPE_INTEGER, false},
    {".workgroup_size_hint", SHAPE_TRIPLE, false},
};

static const struct key argument_keys[] = {
    {".access", SHAPE_ACCESS, false},
    {".actual_access", SHAPE_ACCESS, false},
    {".address_space", SHAPE_ADDRESS_SPACE, false},
    {".is_const", SHAPE_BOOLEAN, false},
    {".is_pipe", SHAPE_BOOLEAN, false},
    {".is_restrict", SHAPE_BOOLEAN, false},
    {".is_volatile", SHAPE_BOOLEAN, false},
    {".name", SHAPE_STRING, false},
    {".offset", SHAPE_INTEGER, true},
    {".pointee_align", SHAPE_INTEGER, false},
    {".size", SHAPE_INTEGER, true},
    {".type_name", SHAPE_STRING, false},
    {".value_kind", SHAPE_VALUE_KIND, true},
    {".value_type", SHAPE_ANY, false},
    {"", SHAPE_ANY, false},
};

// The words that a string may be, with ", " between them.
static const char languages[] = "OpenCL C, OpenCL C++, HCC, HIP, OpenMP, Assembler";
static const char address_spaces[] = "global, constant, local, private, generic, region";
static const char accesses[] = "read_only, write_only, read_write";
static const char value_kinds[] =
    "by_value, global_buffer, dynamic_shared_pointer, sampler, image, pipe, queue, hidden_block_count_x, "
    "hidden_block_count_y, hidden_block_count_z, hidden_group_size_x, hidden_group_size_y, hidden_group_size_z, "
    "hidden_remainder_x, hidden_remainder_y, hidden_remainder_z, hidden_global_offset_x, hidden_global_offset_y, "
    "hidden_global_offset_z, hidden_grid_dims, hidden_none, hidden_printf_buffer, hidden_hostcall_buffer, "
    "hidden_heap_v1, hidden_default_queue, hidden_completion_action, hidden_multigrid_sync_arg, "
    "hidden_dynamic_lds_size, hidden_private_base, hidden_shared_base, hidden_queue_ptr";

static bool check_value(struct metadata *value, enum shape shape, const char *key,
                        const struct metadata_reporter *reporter);

static bool refuse_type(const struct metadata *value, const char *key, const char *wanted,
                        const struct metadata_reporter *reporter)
{
    if (value->kind < METADATA_LIST)
        return metadata_report(reporter, SEVERITY_ERROR, NULL, value->place,
                               "invalid HSA metadata: %s needs %s, not '%.*s'", key, wanted, SLICE_ARGS(value->text));
    if (value->kind == METADATA_LIST && value->count)
        return metadata_report(reporter, SEVERITY_ERROR, NULL, value->place,
                               "invalid HSA metadata: %s needs %s, not a list of %zu", key, wanted, value->count);
    return metadata_report(reporter, SEVERITY_ERROR, NULL, value->place, "invalid HSA metadata: %s needs %s, not %s",
                           key, wanted, value->kind == METADATA_MAP ? "a map" : "an empty value");
}

static bool check_string(struct metadata *value, const char *key, const struct metadata_reporter *reporter)
{
    const bool is_word = value->kind == METADATA_FLOAT && char_is(value->text.data[0], CHAR_NAME_START);
    if (value->kind < METADATA_LIST && value->kind != METADATA_NIL && (value->quoted || is_word))
        value->kind = METADATA_STRING;
    if (value->kind == METADATA_STRING)
        return true;
    refuse_type(value, key, "a string", reporter);
    if (value->kind < METADATA_LIST)
        metadata_report(reporter, SEVERITY_NOTE, NULL, value->place, "write !str before it if it is meant as text");
    return false;
}

// A string such as !str 5 is taken for the number or boolean that it looks like, as LLVM takes it.
static enum metadata_kind kind_by_looks(struct metadata *value)
{
    if (value->kind == METADATA_STRING)
        metadata_guess_kind(value);
    return value->kind;
}

// Takes the first word off a list of them.
static struct slice take_word(const char **words)
{
    const struct slice word = {*words, strcspn(*words, ",")};
    *words += word.size + ((*words)[word.size] ? 2 : 0);
    return word;
}

static bool check_word(struct metadata *value, const char *words, const char *key,
                       const struct metadata_reporter *reporter)
{
    if (!check_string(value, key, reporter))
        return false;
    for (const char *rest = words; *rest;)
        if (slice_equal(take_word(&rest), value->text))
            return true;
    struct suggestion suggestion = {.typed = value->text};
    for (const char *rest = words; *rest;)
        suggestion_offer(&suggestion, take_word(&rest));
    if (suggestion.best.size)
        return metadata_report(reporter, SEVERITY_ERROR, NULL, value->place,
                               "invalid HSA metadata: unknown %s '%.*s'; did you mean '%.*s'?", key,
                               SLICE_ARGS(value->text), SLICE_ARGS(suggestion.best));
    return metadata_report(reporter, SEVERITY_ERROR, NULL, value->place,
                           "invalid HSA metadata: unknown %s '%.*s'; it may be %s", key, SLICE_ARGS(value->text),
                           words);
}

// `count` is 0 for a list of any length.
static bool check_list(struct metadata *list, enum shape item, size_t count, const char *key, const char *wanted,
                       const struct metadata_reporter *reporter)
{
    if (list->kind != METADATA_LIST || (count && list->count != count))
        return refuse_type(list, key, wanted, reporter);
    bool sound = true;
    for (size_t i = 0; i < list->count; i++)
        sound &= check_value(&list->items[i], item, key, reporter);
    return sound;
}

// An unknown key is probably a mistake if it is near a known one that the map lacks. Returns that one's bit.
static uint32_t report_mistyped_key(const struct metadata *typed, const struct key *keys, uint32_t present,
                                    const struct metadata_reporter *reporter)
{
    struct suggestion suggestion = {.typed = typed->text};
    for (size_t i = 0; keys[i].name[0]; i++)
        if (!(present >> i & 1))
            suggestion_offer(&suggestion, slice_of(keys[i].name));
    for (size_t i = 0; keys[i].name[0]; i++) {
        if (suggestion.best.data != keys[i].name)
            continue;
        if (keys[i].required)
            metadata_report(reporter, SEVERITY_ERROR, NULL, typed->place,
                            "invalid HSA metadata: unknown key '%.*s'; did you mean '%s', which is missing?",
                            SLICE_ARGS(typed->text), keys[i].name);
        else
            metadata_report(reporter, SEVERITY_WARNING, "metadata-key", typed->place,
                            "unknown metadata key '%.*s'; did you mean '%s'?", SLICE_ARGS(typed->text), keys[i].name);
        return UINT32_C(1) << i;
    }
    return 0;
}

static const struct key *find_key(const struct key *keys, const struct metadata *key)
{
    if (key->kind != METADATA_STRING || key->text.size >= LONGEST_WORD)
        return NULL;
    for (; keys->name[0]; keys++)
        if (!keys->name[key->text.size] && slice_is(key->text, keys->name))
            return keys;
    return NULL;
}

static bool check_map(struct metadata *map, const struct key *keys, const char *what,
                      const struct metadata_reporter *reporter)
{
    if (map->kind != METADATA_MAP)
        return refuse_type(map, what, "keys and values", reporter);
    bool sound = true;
    uint32_t present = 0;
    size_t known = 0;
    for (size_t i = 0; i < map->count; i++) {
        const struct key *key = find_key(keys, &map->entries[i].key);
        if (key) {
            sound &= check_value(&map->entries[i].value, key->shape, key->name, reporter);
            present |= UINT32_C(1) << (key - keys);
            known++;
        }
    }
    uint32_t explained = present;
    for (size_t i = 0; known < map->count && i < map->count; i++)
        if (map->entries[i].key.kind == METADATA_STRING && !find_key(keys, &map->entries[i].key))
            explained |= report_mistyped_key(&map->entries[i].key, keys, explained, reporter);
    for (size_t i = 0; keys[i].name[0]; i++) {
        sound &= !keys[i].required || present >> i & 1;
        if (keys[i].required && !(explained >> i & 1))
            metadata_report(reporter, SEVERITY_ERROR, NULL, map->place, "invalid HSA metadata: %s lacks the key '%s'",
                            what, keys[i].name);
    }
    return sound;
}

static bool check_value(struct metadata *value, enum shape shape, const char *key,
                        const struct metadata_reporter *reporter)
{
    switch (shape) {
    case SHAPE_STRING:
        return check_string(value, key, reporter);
    case SHAPE_INTEGER:
        return kind_by_looks(value) <= METADATA_UNSIGNED || refuse_type(value, key, "an integer", reporter);
    case SHAPE_BOOLEAN:
        return kind_by_looks(value) == METADATA_BOOLEAN || refuse_type(value, key, "true or false", reporter);
    case SHAPE_PAIR:
        return check_list(value, SHAPE_INTEGER, 2, key, "a list of 2 integers", reporter);
    case SHAPE_TRIPLE:
        return check_list(value, SHAPE_INTEGER, 3, key, "a list of 3 integers", reporter);
    case SHAPE_STRINGS:
        return check_list(value, SHAPE_STRING, 0, key, "a list of strings", reporter);
    case SHAPE_KERNELS:
        return check_list(value, SHAPE_KERNEL, 0, key, "a list of kernels", reporter);
    case SHAPE_ARGUMENTS:
        return check_list(value, SHAPE_ARGUMENT, 0, key, "a list of arguments", reporter);
    case SHAPE_LANGUAGE:
        return check_word(value, languages, key, reporter);
    case SHAPE_VALUE_KIND:
        return check_word(value, value_kinds, key, reporter);
    case SHAPE_ADDRESS_SPACE:
        return check_word(value, address_spaces, key, reporter);
    case SHAPE_ACCESS:
        return check_word(value, accesses, key, reporter);
    case SHAPE_ROOT:
        return check_map(value, root_keys, "the document", reporter);
    case SHAPE_KERNEL:
        return check_map(value, kernel_keys, "this kernel", reporter);
    case SHAPE_ARGUMENT:
        return check_map(value, argument_keys, "this argument", reporter);
    default:
        return true;
    }
}

bool metadata_check(struct metadata *root, const struct metadata_reporter *reporter)
{
    return check_value(root, SHAPE_ROOT, "", reporter);
}
