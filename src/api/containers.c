// What kind of file some bytes are, and the members of bundles and fat binaries.
#include "api/call.h"
#include "base/scratch.h"
#include "object/elf/reader.h"
#include "object/selection.h"

ws_file_kind ws_identify(const void *bytes, size_t size)
{
    const struct slice file = {bytes, size};
    if (starts_bundle(file))
        return WS_FILE_BUNDLE;
    if (!elf_has_magic(file))
        return slice_starts_with(file, BITCODE_MAGIC) ? WS_FILE_BITCODE : WS_FILE_OTHER;
    return elf_is_for_gpu(file) ? WS_FILE_CODE_OBJECT : WS_FILE_ELF;
}

struct unpacking {
    struct call call;
    ws_read_options options;
    struct container container;
    ws_member_callback *on_member;
    ws_selection_callback *on_members;
};

static ws_status unpack(struct unpacking *unpacking, struct slice bytes, const ws_read_options *options,
                        void (*work)(void *unpacking))
{
    const ws_status status = start_reading(&unpacking->call, options, &unpacking->options);
    const uint64_t limit = unpacking->options.max_decompressed_size;
    unpacking->container =
        (struct container){unpacking->options.name, bytes, limit ? limit : DEFAULT_DECOMPRESSED_LIMIT,
                           unpacking->options.flags & WS_BUNDLE_ENTRIES};
    return call_complete(&unpacking->call, status, work, NULL);
}

static bool hand_over_each(void *context, const struct container_member *members, size_t count)
{
    struct unpacking *unpacking = context;
    for (const struct container_member *member = members; member < members + count; member++) {
        const ws_file file = {slice_copy(&unpacking->call.memory, member->id), member->bytes.data, member->bytes.size};
        if (!unpacking->on_member(unpacking->call.context, &file))
            return false;
    }
    return true;
}

static void visit_all(void *context)
{
    struct unpacking *unpacking = context;
    struct call *call = &unpacking->call;
    container_visit(&unpacking->container, &call->memory, &call->diagnostics, hand_over_each, unpacking);
}

ws_status ws_extract(const void *bytes, size_t size, const ws_read_options *options, ws_member_callback *on_member)
{
    return unpack(&(struct unpacking){.on_member = on_member}, (struct slice){bytes, size}, options, visit_all);
}

struct batch {
    const struct unpacking *unpacking;
    const struct container_member *members;
    size_t count;
    struct memory scratch;
    bool goes_on;
};

static void describe_and_hand_over(void *context)
{
    struct batch *batch = context;
    const struct unpacking *unpacking = batch->unpacking;
    const ws_member **list = MEMORY_ARRAY(&batch->scratch, const ws_member *, batch->count);
    struct buffer name = {.memory = &batch->scratch};
    for (size_t i = 0; i < batch->count; i++) {
        const struct container_member *member = &batch->members[i];
        name.size = 0;
        append_member_name(&name, &unpacking->container, member);
        ws_member *out = MEMORY_NEW(&batch->scratch, ws_member);
        *out = (ws_member){{slice_copy(&batch->scratch, buffer_slice(&name)), member->bytes.data, member->bytes.size},
                           public_text(member->id),
                           public_text(member_target_id(member)),
                           member->bundle};
        list[i] = out;
    }
    batch->goes_on = unpacking->on_members(unpacking->call.context, list, batch->count);
}

static bool hand_over_batch(void *context, const struct container_member *members, size_t count)
{
    struct unpacking *unpacking = context;
    struct batch batch = {unpacking, members, count};
    with_scratch(&unpacking->call.memory, &batch.scratch, describe_and_hand_over, &batch);
    return batch.goes_on;
}

static void visit_chosen(void *context)
{
    struct unpacking *unpacking = context;
    struct call *call = &unpacking->call;
    struct selection selection = {.target = inner_target(unpacking->options.target),
                                  .kernels.text = unpacking->options.kernel,
                                  .code_objects_only = !(unpacking->options.flags & WS_ANY_MEMBER)};
    select_members(&unpacking->container, &selection, &call->memory, &call->diagnostics, hand_over_batch, unpacking);
}

ws_status ws_select(const void *bytes, size_t size, const ws_read_options *options, ws_selection_callback *on_members)
{
    return unpack(&(struct unpacking){.on_members = on_members}, (struct slice){bytes, size}, options, visit_chosen);
}
