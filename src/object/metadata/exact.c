#include "object/metadata/exact.h"

#include "base/scratch.h"

// MessagePack's first bytes. A short map or list has its count in the low four bits.
enum { SHORT_MAP = 0x80, SHORT_LIST = 0x90, SHORT_COUNTS = 16, LIST16 = 0xdc };
#define KERNELS_KEY                                                                                                    \
    "\xae"                                                                                                             \
    "amdhsa.kernels"

struct kernel_step {
    struct memory scratch;
    struct slice rest;
    const struct metadata_rewriter *rewriter;
    struct buffer *out;
    bool is_exact;
};

// False if a map repeats a key, which the assembler refuses.
static bool sort_maps(struct metadata *node)
{
    bool is_sound = node->kind != METADATA_MAP || !metadata_sort(node);
    for (size_t i = 0; node->kind >= METADATA_LIST && i < node->count; i++)
        is_sound &= sort_maps(node->kind == METADATA_MAP ? &node->entries[i].value : &node->items[i]);
    return is_sound;
}

bool metadata_encodes_as(struct memory *memory, struct metadata *root, struct slice bytes)
{
    struct buffer again = {.memory = memory};
    buffer_reserve(&again, bytes.size);
    const bool is_sound = sort_maps(root);
    metadata_to_msgpack(root, &again);
    const bool is_same = is_sound && slice_equal(buffer_slice(&again), bytes);
    buffer_free(&again);
    return is_same;
}

static void convert_kernel(void *context)
{
    struct kernel_step *step = context;
    const char *const start = step->rest.data;
    struct metadata kernel;
    step->is_exact = metadata_take_msgpack(&step->scratch, &step->rest, &kernel) && metadata_check_kernel(&kernel) &&
                     metadata_encodes_as(&step->scratch, &kernel, slice_between(start, step->rest.data));
    if (!step->is_exact)
        return;
    if (step->rewriter)
        step->rewriter->kernel(step->rewriter->context, &step->scratch, &kernel);
    step->is_exact = metadata_item_to_yaml(&kernel, step->out);
}

// The other keys are checked in a document that has an empty list of kernels.
static bool convert_other_keys(struct memory *memory, struct slice head, struct slice tail,
                               const struct metadata_rewriter *rewriter, struct buffer *out)
{
    struct buffer document = {.memory = memory};
    buffer_append_slice(&document, head);
    buffer_append_char(&document, (char)SHORT_LIST);
    buffer_append_slice(&document, tail);
    struct metadata root;
    if (!metadata_from_msgpack(memory, buffer_slice(&document), &root) || !metadata_check(&root, NULL) ||
        !metadata_encodes_as(memory, &root, buffer_slice(&document)))
        return false;
    if (rewriter)
        rewriter->root(rewriter->context, memory, &root);
    root.entries++;
    root.count--;
    document = (struct buffer){.memory = memory};
    if (!metadata_to_yaml(&root, &document))
        return false;
    buffer_append_slice(out, slice_between(document.data + strlen("---\n"), document.data + document.size));
    return true;
}

bool hsa_note_to_exact_yaml(struct memory *memory, struct slice bytes, const struct metadata_rewriter *rewriter,
                            struct buffer *out)
{
    const struct slice head = {bytes.data, 1 + strlen(KERNELS_KEY)};
    if (bytes.size < head.size + 3 || ((unsigned char)bytes.data[0] & ~(SHORT_COUNTS - 1)) != SHORT_MAP ||
        !slice_ends_with(head, KERNELS_KEY))
        return false;
    const unsigned char *const list = (const unsigned char *)bytes.data + head.size;
    const bool is_long = list[0] == LIST16;
    const size_t count = is_long ? (size_t)list[1] << 8 | list[2] : (size_t)list[0] - SHORT_LIST;
    if (!count || is_long != (count >= SHORT_COUNTS))
        return false;

    buffer_reserve(out, 2 * bytes.size); // About what YAML takes.
    buffer_append_text(out, "---\namdhsa.kernels:\n");
    struct kernel_step step = {.rest = slice_between((const char *)list + (is_long ? 3 : 1), bytes.data + bytes.size),
                               .rewriter = rewriter,
                               .out = out,
                               .is_exact = true};
    for (size_t i = 0; i < count && step.is_exact; i++)
        with_scratch(memory, &step.scratch, convert_kernel, &step);
    return step.is_exact && convert_other_keys(memory, head, step.rest, rewriter, out);
}
