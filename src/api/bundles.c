// Making offload bundles, and choosing among their entries.
#include "api/call.h"
#include "object/bundle/entry_id.h"
#include "object/bundle/writer.h"
#include "object/elf/reader.h"

struct bundling {
    struct call call;
    ws_bundle_options options;
    const ws_file *files;
    size_t count;
};

// Returns an empty id after reporting an error.
static struct slice id_of_entry(struct call *call, const ws_file *file, size_t index)
{
    struct entry_id id;
    if (file->name && entry_id_parse(slice_of(file->name), &id))
        return entry_id_text(&call->memory, &id);
    struct elf_file elf;
    struct target target;
    if (file->name)
        diagnostics_report(&call->diagnostics, SEVERITY_ERROR, NULL,
                           "'%s' is no id of an entry, such as hipv4-amdgcn-amd-amdhsa--gfx942 or " HOST_ENTRY_ID,
                           file->name);
    else if (ws_identify(file->data, file->size) == WS_FILE_CODE_OBJECT &&
             elf_open(&elf, &call->memory, &(struct diagnostics){0}, NULL, (struct slice){file->data, file->size}) &&
             elf_target(&elf, &target))
        return entry_id_of_code(&call->memory, &target, elf.identity);
    else
        diagnostics_report(&call->diagnostics, SEVERITY_ERROR, NULL,
                           "entry %zu needs an id, since it is no code object for a known processor", index);
    return SLICE("");
}

static void write_bundle(void *context)
{
    struct bundling *bundling = context;
    struct call *call = &bundling->call;
    const ws_bundle_options *given = &bundling->options;
    struct bundle_entry *entries = MEMORY_ARRAY(&call->memory, struct bundle_entry, bundling->count);
    for (size_t i = 0; i < bundling->count; i++) {
        const ws_file *file = &bundling->files[i];
        entries[i] = (struct bundle_entry){id_of_entry(call, file, i), {file->data, file->size}};
    }
    if (call->diagnostics.error_count || !bundle_ids_agree(&call->memory, entries, bundling->count, &call->diagnostics))
        return;
    const struct bundle_format format = {given->alignment ? given->alignment : CODE_OBJECT_ALIGNMENT,
                                         (unsigned)given->compressed_version, COMPRESSION_ZSTD,
                                         (int)given->compression_level};
    struct image image = {.memory = &call->memory};
    if (bundle_write(entries, bundling->count, &format, &image))
        call_write_image(call, &image);
    else
        diagnostics_report(&call->diagnostics, SEVERITY_ERROR, NULL,
                           "a compressed bundle of 4 GiB or more needs version 3 of the format");
}

static const char *fault_in(const ws_bundle_options *options)
{
    if (options->alignment > WS_LARGEST_BUNDLE_ALIGNMENT)
        return "the alignment of a bundle is at most 16 MiB";
    if (options->compressed_version == 1 || options->compressed_version > 3)
        return "compressed bundles are written in versions 2 and 3 of the format";
    return options->compression_level > WS_HIGHEST_COMPRESSION_LEVEL ? "the highest level of compression is 22" : NULL;
}

ws_status ws_bundle(const ws_file *entries, size_t count, const ws_bundle_options *options, ws_buffer *output)
{
    struct bundling bundling = {.files = entries, .count = count};
    const ws_bundle_options *ours = &bundling.options;
    const char *fault = copy_options(options, &bundling.options, sizeof *ours) ? fault_in(ours) : UNKNOWN_OPTIONS;
    call_init(&bundling.call, ours->on_diagnostic, ours->on_write, ours->context);
    call_keep_first_error(&bundling.call, ours->first_error);
    return call_complete(&bundling.call, fault ? call_refuse(&bundling.call, fault) : WS_OK, write_bundle, output);
}

bool ws_bundle_id_fits(const char *entry_id, const char *wanted_id)
{
    struct entry_id entry;
    struct entry_id wanted;
    return entry_id_parse(slice_of(entry_id), &entry) && entry_id_parse(slice_of(wanted_id), &wanted) &&
           entry_id_fits(&entry, &wanted);
}
